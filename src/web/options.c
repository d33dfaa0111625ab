#include "web/options.h"

#include <getopt.h>

bool web_options_parse(int argc, char **argv, struct web_options *options, struct error *err)
{
    static const struct option known[] = {{"listen", required_argument, NULL, 'l'},
                                          {"user", required_argument, NULL, 'u'},
                                          {"skip-esub", no_argument, NULL, 's'},
                                          {0}};
    *options = (struct web_options){"127.0.0.1:7880"};
    for (int option; (option = getopt_long(argc, argv, ":", known, NULL)) != -1;) {
        if (option == 'l')
            options->listen = optarg;
        else if (option == 'u')
            options->user = optarg;
        else if (option == 's')
            options->skips_filters = true;
        else
            return FAIL(err, "there is no option \"%s\", or it lacks its value", argv[optind - 1]);
    }
    return optind == argc || FAIL(err, "web takes no word such as \"%s\"", argv[optind]);
}
