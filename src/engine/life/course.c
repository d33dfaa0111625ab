/* course.c - hosts that a job's earlier attempts have sent it to, or away from.
 * They become part of its request, so that it shares no refusal with jobs that are like it
 * otherwise. */
#include "engine/internal.h"

struct course *job_course(struct job *job)
{
    struct standing *standing = job_standing(job);
    if (standing->course)
        return standing->course;
    standing->course = xcalloc(1, sizeof *standing->course);
    standing->course->stated =
        request_merge(&standing->course->memory, &job->shape->asked, &(struct request){0});
    return standing->course;
}

static struct members steered_hosts(const struct course *course, struct members stated,
                                    struct arena *arena)
{
    struct members hosts = {0};
    EACH (member, stated.items, course->only.count ? 0 : stated.count)
        ARENA_PUSH(arena, hosts.items, hosts.count, *member);
    VEC_EACH (name, course->only)
        ARENA_PUSH(arena, hosts.items, hosts.count, (struct member){MEMBER_NAME, *name});
    VEC_EACH (name, course->avoided)
        ARENA_PUSH(arena, hosts.items, hosts.count, (struct member){MEMBER_NAME, *name, true});
    if (course->shunned)
        ARENA_PUSH(arena, hosts.items, hosts.count,
                   (struct member){MEMBER_NAME, course->shunned, true});
    return hosts;
}

struct request course_apply(struct job *job, const struct request *asked, struct arena *arena)
{
    struct course *course = job->standing ? job->standing->course : NULL;
    if (!course)
        return *asked;
    struct arena earlier = course->memory;
    course->memory = (struct arena){0};
    course->stated = request_merge(&course->memory, asked, &(struct request){0});
    arena_free(&earlier);
    struct request steered = request_merge(arena, &course->stated, &(struct request){0});
    for (size_t number = 0; number <= steered.alternative_count; number++) {
        struct request *choice = request_choice(&steered, number);
        choice->hosts = steered_hosts(course, choice->hosts, arena);
    }
    return steered;
}

void course_destroy(struct course *course)
{
    if (!course)
        return;
    VEC_FREE(course->only);
    VEC_FREE(course->avoided);
    arena_free(&course->memory);
    free(course);
}
