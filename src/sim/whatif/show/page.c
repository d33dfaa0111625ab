/* page.c - a document as one HTML page, with no script and nothing to fetch. */
#include "sim/whatif/show/plots.h"
#include "sim/whatif/show/svg.h"

#include <stdio.h>

enum {
    MOST_ROWS = 1000 /* Of one table, even with --all-users. */
};

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Sluice: what if</title>\n<style>\n"
    ":root{color-scheme:light dark;--ink:#1c2430;--soft:#5b6675;--rule:#dde2e8;--paper:#fff;"
    "--panel:#f3f6f9;--good:#0a7540;--bad:#b42318}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--soft:#a0abba;--rule:#343c48;"
    "--paper:#14181e;--panel:#1e242d;--good:#5fd394;--bad:#ff8d82}}\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:900px;margin:2em auto;padding:0 1em}\n"
    "h1{font-size:1.7em;margin:0}h2{font-size:1.15em;margin:1.8em 0 .5em}\n"
    "p{margin:.25em 0;overflow-wrap:anywhere}.detail{margin-left:1.5em;color:var(--soft)}\n"
    "section:nth-of-type(2){background:var(--panel);border-radius:8px;padding:.8em 1.2em;"
    "margin-top:1.4em}section:nth-of-type(2) h2{margin-top:0}\n"
    ".table{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums;"
    "margin:.6em 0;min-width:60%}\n"
    "th,td{padding:.2em .65em;text-align:right;border-bottom:1px solid var(--rule);"
    "white-space:nowrap}\n"
    "th{color:var(--soft);font-weight:600;font-size:.87em;line-height:1.25;vertical-align:bottom}\n"
    "th:first-child,td:first-child{text-align:left;padding-left:0;white-space:normal;"
    "overflow-wrap:anywhere;min-width:6em}\n"
    ".better{color:var(--good)}.worse{color:var(--bad)}\n"
    "figure{margin:1.2em 0}figcaption{font-weight:600;font-size:.93em}\n"
    ".real{--hue:#9aa4b1}.current{--hue:#2b74c9}.proposed{--hue:#e8820c}\n"
    ".key{font-weight:400;margin-left:1.3em;white-space:nowrap}.key::before{content:'';"
    "display:inline-block;width:.75em;height:.75em;margin-right:.4em;background:var(--hue)}\n"
    "svg{width:100%;display:block}text{font-size:12px;fill:var(--soft)}rect{fill:var(--hue)}\n"
    "polyline{fill:none;stroke:var(--hue);stroke-width:1.6;stroke-linejoin:round}\n"
    "polyline.current{stroke-width:2.8}.grid{stroke:var(--rule)}\n"
    ".ceiling{stroke:var(--hue);stroke-dasharray:6 6}.ceiling.proposed{stroke-dashoffset:6}\n"
    "</style>\n<h1>What if</h1>\n";

static void put_element(struct buffer *out, const char *tag, const char *class, const char *text)
{
    buffer_printf(out, "<%s", tag);
    if (class)
        buffer_printf(out, " class=\"%s\"", class);
    buffer_putc(out, '>');
    html_put_text(out, text);
    buffer_printf(out, "</%s>", tag);
}

static void put_table(struct buffer *out, const struct table *table)
{
    static const char *const classes[] = {[TONE_BETTER] = "better", [TONE_WORSE] = "worse"};
    buffer_puts(out, "<div class=\"table\"><table>\n<tr>");
    EACH (heading, table->headings, table->columns)
        buffer_printf(out, "<th>%s%s%s</th>", heading->above, *heading->above ? "<br>" : "",
                      heading->below);
    EACH (row, table->rows, MIN(table->row_count, MOST_ROWS)) {
        buffer_puts(out, "</tr>\n<tr>");
        EACH (cell, *row, table->columns)
            put_element(out, "td", classes[cell->tone], cell->text);
    }
    buffer_puts(out, "</tr>\n</table></div>\n");
    if (table->row_count > MOST_ROWS)
        buffer_printf(out, "<p>These are the %d busiest of %zu. --json lists every one.</p>",
                      MOST_ROWS, table->row_count);
    if (table->footnote)
        put_element(out, "p", NULL, table->footnote);
}

/* Not file_replace(): the page is to follow the umask, and the path may be a link or a pipe. */
static bool write_file(const char *path, const struct buffer *content, struct error *err)
{
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(content->data, 1, content->size, file) == content->size;
    return (file && fclose(file) == 0 && written) || FAIL(err, "cannot write %s: %m", path);
}

bool document_write_page(struct study *study, const struct comparison *comparison,
                         const struct document *document, const char *path, struct error *err)
{
    struct buffer out = {0};
    buffer_puts(&out, head);
    EACH (chapter, document->chapters, document->count) {
        buffer_puts(&out, "<section>");
        put_element(&out, "h2", NULL, chapter->title);
        EACH (line, chapter->lines, chapter->line_count)
            put_element(&out, "p", line->is_detail ? "detail" : NULL, line->text);
        if (chapter->table.row_count)
            put_table(&out, &chapter->table);
        plots_put(&out, study, comparison, chapter->picture);
        buffer_puts(&out, "</section>\n");
    }
    buffer_puts(&out, "</html>\n");
    bool written = write_file(path, &out, err);
    buffer_free(&out);
    return written;
}
