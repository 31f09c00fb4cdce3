#include "action/claimants.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/timestamp.h"
#include "singer/state.h"
#include "source/files/review.h"

/* Hushed, since its warnings are about what the next sync does. */
static struct plan *open_plan(struct plan_options options, struct store *store,
                              const json_t *bookmark, struct error *error)
{
    options.is_for_review = true;
    options.key_properties = NULL;
    log_hush(true);
    struct plan *plan = plan_open(&options, store, bookmark, error);
    log_hush(false);
    if (!plan)
        error_write_prefix(error, "table %s", options.table);
    return plan;
}

bool claimants_check(const struct rule *rules, size_t count, struct store *store,
                     struct error *error)
{
    bool ok = true;
    for (const struct rule *other = rules; ok && other < rules + count; other++) {
        struct plan_options options = other->plan;
        options.start_date = TIMESTAMP_NONE; /* no copy lands in the days that are past */
        struct plan *plan = open_plan(options, store, NULL, error);
        ok = plan != NULL;
        for (const struct rule *rule = rules; ok && rule < rules + count; rule++)
            ok = rule_check_against(rule, store, other, plan, error) ||
                 error_prefix(error, "table %s", rule->plan.table);
        plan_free(plan);
    }
    return ok;
}

/* `values` replace the config's parameters, and may be NULL. The claimant is added even if its plan
 * fails to open. */
static bool add(struct claimants *claimants, const struct rule *rule, json_t *values,
                struct store *store, const json_t *bookmark, struct error *error)
{
    claimants->items = memory_extend(claimants->items, claimants->count, &claimants->capacity,
                                     sizeof *claimants->items);
    struct claimant *claimant = &claimants->items[claimants->count++];
    claimant->rule = rule;
    claimant->has_other_values = values != NULL;
    claimant->parameters = memory_require(json_object());
    json_object_update(claimant->parameters, (json_t *)rule->plan.parameters);
    json_object_update(claimant->parameters, values);
    struct plan_options options = rule->plan;
    options.parameters = claimant->parameters;
    claimant->plan = open_plan(options, store, bookmark, error);
    return claimant->plan != NULL;
}

static void drop_last(struct claimants *claimants)
{
    struct claimant *last = &claimants->items[--claimants->count];
    free((void *)last->places.items);
    plan_free(last->plan);
    json_decref(last->parameters);
}

static bool prepare_to_act(struct claimant *claimant, struct error *error)
{
    const struct rule *rule = claimant->rule;
    if (!rule->is_wanted || rule->action.kind == ACTION_NONE)
        return true;
    if (plan_is_full_refresh(claimant->plan)) {
        log_warning("%s: nothing is copied, since a full refresh keeps no note of the files that "
                    "it has read; use INCREMENTAL in the catalog",
                    rule->plan.table);
        return true;
    }
    const char *setting = review_changed_setting(claimant->plan);
    if (setting)
        return error_set(error, ERROR_CONFIG,
                         "table %s: the state is of another selection, since %s has changed; sync "
                         "first, and act on the state that the target then prints",
                         rule->plan.table, setting);
    claimant->acts = true;
    claimant->places = review_places(claimant->plan);
    return true;
}

static bool are_current(const struct rule *rule, json_t *values)
{
    const char *name;
    json_t *value;
    json_object_foreach(values, name, value)
    {
        if (!json_equal(value, json_object_get(rule->plan.parameters, name)))
            return false;
    }
    return true;
}

static bool are_texts(json_t *values)
{
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at)) {
        if (!json_is_string(json_object_iter_value(at)))
            return false;
    }
    return true;
}

static bool reaches_any_place(const struct claimants *claimants, size_t rule_count,
                              const struct plan *plan)
{
    for (size_t i = 0; i < rule_count; i++) {
        const struct claimant *actor = &claimants->items[i];
        for (size_t j = 0; j < actor->places.count; j++) {
            if (review_reaches(plan, actor->places.items[j], actor->rule->plan.objects.count == 0))
                return true;
        }
    }
    return false;
}

/* Most have folders of their own, and are dropped so that they cost nothing for each file. */
static bool add_other_values(struct claimants *claimants, size_t rule_count,
                             const struct rule *rule, struct store *store, const json_t *bookmark,
                             struct error *error)
{
    const json_t *positions = json_object_get(bookmark, "positions");
    for (size_t i = 0; i < json_array_size(positions); i++) {
        json_t *values = json_object_get(json_array_get(positions, i), "parameters");
        if (are_current(rule, values))
            continue;
        if (!are_texts(values))
            return error_set(error, ERROR_CONFIG,
                             "table %s: the bookmark in the state is damaged: a parameter of "
                             "positions[%zu] is not text; restore an earlier state",
                             rule->plan.table, i);
        if (!add(claimants, rule, values, store, bookmark, error))
            return false;
        if (!reaches_any_place(claimants, rule_count, claimants->items[claimants->count - 1].plan))
            drop_last(claimants);
    }
    return true;
}

bool claimants_open(struct claimants *claimants, const struct rule *rules, size_t count,
                    struct store *store, const json_t *state, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const json_t *bookmark = state_bookmark(state, rules[i].plan.table);
        if (!add(claimants, &rules[i], NULL, store, bookmark, error) ||
            !prepare_to_act(&claimants->items[i], error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *bookmark = state_bookmark(state, rules[i].plan.table);
        if (!add_other_values(claimants, count, &rules[i], store, bookmark, error))
            return false;
    }
    return true;
}

void claimants_free(struct claimants *claimants)
{
    while (claimants->count)
        drop_last(claimants);
    free(claimants->items);
    *claimants = (struct claimants){0};
}
