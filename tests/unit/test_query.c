#include "../support/unit.h"

#include <jansson.h>
#include <stdlib.h>

#include "json/query/query.h"
#include "json/scan.h"

#define COMPLIANCE_SUITE "../shared/corpus/jsonpath/cts.json"

static struct view text_of(const json_t *string)
{
    return (struct view){json_string_value(string), json_string_length(string)};
}

static bool is_expected(const json_t *test, struct buffer *selected)
{
    json_t *values = json_loads(buffer_text(selected), JSON_ALLOW_NUL, NULL);
    const json_t *choices = json_object_get(test, "results");
    bool is_right = json_equal(values, json_object_get(test, "result"));
    for (size_t i = 0; i < json_array_size(choices); i++)
        is_right = is_right || json_equal(values, json_array_get(choices, i));
    json_decref(values);
    return is_right;
}

static void select_by_scan(const struct path *path, struct view document, struct buffer *out)
{
    struct watch watch = {0};
    struct scanner scanner = {0};
    size_t slot = watch_add(&watch, path);
    assert_true(scanner_scan(&scanner, &watch, document));
    buffer_format(out, "[%.*s]", VIEW_ARGS(scanner.values[slot]));
    scanner_free(&scanner);
    watch_free(&watch);
}

static bool passes(const json_t *test, struct evaluator *evaluator, size_t layout)
{
    struct error error;
    struct query *query = query_parse(text_of(json_object_get(test, "selector")), &error);
    bool is_invalid = json_is_true(json_object_get(test, "invalid_selector"));
    bool is_right = (query == NULL) == is_invalid;
    if (is_right && query) {
        /* With jansson's usual 17 digits, the suite's 1.1 would become another number. */
        char *document = json_dumps(json_object_get(test, "document"),
                                    layout | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        struct buffer selected = {0};
        is_right = query_select(evaluator, query, view_of(document), &selected, &error) &&
                   is_expected(test, &selected);
        if (is_right && query_as_path(query)) {
            selected.size = 0;
            select_by_scan(query_as_path(query), view_of(document), &selected);
            is_right = is_expected(test, &selected);
        }
        buffer_free(&selected);
        free(document);
    }
    query_free(query);
    return is_right;
}

TEST(every_case_of_the_compliance_suite_passes)
{
    json_t *suite = json_load_file(COMPLIANCE_SUITE, JSON_ALLOW_NUL, NULL);
    if (!suite) {
        print_message("cannot read " COMPLIANCE_SUITE "\n");
        skip();
    }
    const json_t *tests = json_object_get(suite, "tests");
    struct evaluator *evaluator = evaluator_new();
    size_t failures = 0;
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const json_t *test = json_array_get(tests, i);
        if (passes(test, evaluator, JSON_COMPACT) &&
            passes(test, evaluator, JSON_INDENT(1) | JSON_ENSURE_ASCII))
            continue;
        print_error("%s\n", json_string_value(json_object_get(test, "name")));
        failures++;
    }
    assert_true(json_array_size(tests) >= 700);
    assert_int_equal(failures, 0);
    evaluator_free(evaluator);
    json_decref(suite);
}

static enum error_kind run_filter(const char *text, struct view document, bool *matches)
{
    struct error error = {0};
    struct query *filter = query_parse_filter(view_of(text), &error);
    struct evaluator *evaluator = evaluator_new();
    bool has_run = filter && query_test(evaluator, filter, document, matches, &error);
    evaluator_free(evaluator);
    query_free(filter);
    return has_run ? ERROR_NONE : error.kind;
}

TEST(filters_compare_exactly)
{
    static const struct {
        const char *filter;
        bool matches;
    } cases[] = {
        {"@.id == 9007199254740993", true},
        {"@.id == 9007199254740992", false},
        {"@.id > 9007199254740992.5", true},
        {"@.price == 1.5e1 && @.price < 15.000000000000000000001", true},
        {"@.debt < -0.001 && @.debt > -1e-2 && @.debt < 0", true},
        {"@.zero == 0e5", true},
        {"@.name == 'caf\xc3\xa9' && length(@.name) == 4", true},
        {"@.key.$oid == $.key['$oid'] && @.key.$oid", true},
        {"@.missing == null", false},
        {" !(@.price > '1') ", true},
        {"match(@.name, '\\\\w+.')", true},
    };
    struct view document = VIEW("{\"id\":9007199254740993,\"price\":15.00,\"debt\":-0.005,"
                                "\"zero\":-0.0,\"name\":\"caf\\u00e9\",\"key\":{\"$oid\":\"a\"}}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool matches = !cases[i].matches;
        assert_int_equal(run_filter(cases[i].filter, document, &matches), ERROR_NONE);
        if (matches != cases[i].matches)
            fail_msg("%s", cases[i].filter);
    }
}

TEST(mistakes_are_refused_rather_than_matching_nothing)
{
    static const char *const filters[] = {
        "",           "@.a = 1",          "a == 1",         "@.a == open",
        "@.a-b == 1", "@.a == 1 and @.b", "match(@.a, '(')"};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        assert_int_equal(run_filter(filters[i], VIEW("{}"), &(bool){0}), ERROR_CONFIG);
}

TEST(runaway_queries_meet_a_limit)
{
    char deep[800];
    memset(deep, '[', sizeof deep / 2);
    memset(deep + sizeof deep / 2, ']', sizeof deep / 2);
    struct view nested = {deep, sizeof deep};
    assert_int_equal(run_filter("count(@..*) == 399", nested, &(bool){0}), ERROR_NONE);
    assert_int_equal(run_filter("@..*..*..*..*..*", nested, &(bool){0}), ERROR_LIMIT);
    assert_int_equal(run_filter("match(@, '(a|aa)+(a|aa)+[bc]')",
                                VIEW("\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\""),
                                &(bool){0}),
                     ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_of_the_compliance_suite_passes),
        cmocka_unit_test(filters_compare_exactly),
        cmocka_unit_test(mistakes_are_refused_rather_than_matching_nothing),
        cmocka_unit_test(runaway_queries_meet_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
