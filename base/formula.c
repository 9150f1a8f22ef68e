/* Evaluates arithmetic, by precedence climbing. */
#include "base/formula.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 200, MOST_ARGUMENTS = 32 };
enum { EITHER = 1, BOTH, COMPARISON, SUM, PRODUCT, POWER };

typedef struct {
    fc_terms *terms;
    const char *text, *at;
    fc_position position;
} parser;

/* "<=" must come before "<", since the first match counts. */
static const struct {
    const char *sign;
    int precedence;
    char code;
} operators[] = {
    {"or", EITHER, '|'},     {"and", BOTH, '&'},      {"<=", COMPARISON, 'l'},
    {">=", COMPARISON, 'g'}, {"==", COMPARISON, '='}, {"!=", COMPARISON, '!'},
    {"<", COMPARISON, '<'},  {">", COMPARISON, '>'},  {"+", SUM, '+'},
    {"-", SUM, '-'},         {"*", PRODUCT, '*'},     {"/", PRODUCT, '/'},
    {"%", PRODUCT, '%'},     {"^", POWER, '^'},
};

static double apply(char code, double a, double b)
{
    switch (code) {
    case '|':
        return a || b;
    case '&':
        return a && b;
    case 'l':
        return a <= b;
    case 'g':
        return a >= b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    case '<':
        return a < b;
    case '>':
        return a > b;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b != 0 ? a / b : INFINITY;
    case '%':
        return fmod(a, b);
    default:
        return pow(a, b);
    }
}

static double fail(const parser *self, const char *what, const char *name)
{
    fc_fail(self->terms->diagnostics, self->position, "%s%s in the formula '%.200s'", what, name,
            self->text);
    return 0;
}

static bool is_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

static bool take(parser *self, char sign)
{
    self->at += strspn(self->at, " \t\n");
    bool found = *self->at == sign;
    self->at += found;
    return found;
}

static double halve(double value, double wanted, double least)
{
    while (value > wanted && value > least && value > 1 && isfinite(value))
        value /= 2;
    return value;
}

static double call(const parser *self, const char *name, const double *arguments, int count)
{
    double first = arguments[0];
    if (count == 1 && !strcmp(name, "log2"))
        return log2(first);
    if (count == 1 && !strcmp(name, "floor"))
        return floor(first);
    if (count == 1 && !strcmp(name, "ceil"))
        return ceil(first - 1e-12);
    if (count == 1 && !strcmp(name, "pow2"))
        return exp2(floor(log2(first)));
    if (count == 3 && !strcmp(name, "if"))
        return first != 0 ? arguments[1] : arguments[2];
    if (count == 3 && !strcmp(name, "halve"))
        return halve(first, arguments[1], arguments[2]);
    if (count >= 2 && !strcmp(name, "pick"))
        return arguments[1 + (int)fmax(0, fmin(first, count - 2))];
    bool least = !strcmp(name, "min");
    if (!least && strcmp(name, "max") != 0)
        return fail(self, "the wrong number of arguments is given to ", name);
    for (int i = 1; i < count; i++)
        first = least ? fmin(first, arguments[i]) : fmax(first, arguments[i]);
    return first;
}

static double look_up(const parser *self, const char *name)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (!strcmp(name, units[i]))
            return exp2(10 * ((double)i + 1));
    fc_terms *terms = self->terms;
    const double *known = terms->values ? g_hash_table_lookup(terms->values, name) : NULL;
    if (known)
        return *known;
    const fc_value *definition = fc_value_get(terms->definitions, name);
    if (!definition || !definition->text)
        return fail(self, "nothing defines ", name);
    double value = fc_formula(terms, definition->text, definition->at);
    fc_terms_set(terms, name, value);
    return value;
}

static double expression(parser *self, int least_precedence);

static double named(parser *self)
{
    static const char *const functions[] = {"log2",  "floor", "ceil", "pow2", "if",
                                            "halve", "pick",  "min",  "max",  NULL};
    const char *start = self->at;
    while (is_word(*self->at))
        self->at++;
    g_autofree char *name = g_strndup(start, self->at - start);
    if (!strcmp(name, "not"))
        return expression(self, COMPARISON) == 0;
    if (!g_strv_contains(functions, name))
        return look_up(self, name);
    double arguments[MOST_ARGUMENTS] = {0};
    int count = 0;
    for (char sign = '('; count < MOST_ARGUMENTS && take(self, sign); sign = ',')
        arguments[count++] = expression(self, EITHER);
    return count && take(self, ')') ? call(self, name, arguments, count)
                                    : fail(self, "a bracket is missing after ", name);
}

static double operand(parser *self)
{
    if (take(self, '-'))
        return -expression(self, POWER);
    if (take(self, '(')) {
        double value = expression(self, EITHER);
        return take(self, ')') ? value : fail(self, "a bracket is not closed", "");
    }
    if (g_ascii_isdigit(*self->at))
        return g_ascii_strtod(self->at, (char **)&self->at);
    return is_word(*self->at) ? named(self) : fail(self, "a number or a name is missing", "");
}

/* Returns the length of the next operator. Two operands side by side are multiplied, by an operator
 * of length 0. */
static int next_operator(parser *self, int *precedence, char *code)
{
    self->at += strspn(self->at, " \t\n");
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        size_t length = strlen(operators[i].sign);
        if (strncmp(self->at, operators[i].sign, length) == 0 &&
            !(is_word(*self->at) && is_word(self->at[length]))) {
            *precedence = operators[i].precedence;
            *code = operators[i].code;
            return (int)length;
        }
    }
    *precedence = is_word(*self->at) || *self->at == '(' ? PRODUCT : 0;
    *code = '*';
    return 0;
}

static double expression(parser *self, int least_precedence)
{
    if (self->terms->depth == DEEPEST)
        return fail(self, "a term is defined by itself, or brackets are nested too deeply,", "");
    self->terms->depth++;
    double value = operand(self);
    while (fc_is_ok(self->terms->diagnostics)) {
        int precedence = 0;
        char code = 0;
        int length = next_operator(self, &precedence, &code);
        if (precedence < least_precedence)
            break;
        self->at += length;
        value = apply(code, value, expression(self, precedence + (precedence < POWER)));
    }
    self->terms->depth--;
    return value;
}

double fc_formula(fc_terms *terms, const char *text, fc_position at)
{
    if (!fc_is_ok(terms->diagnostics))
        return 0;
    parser self = {terms, text, text, at};
    double value = expression(&self, EITHER);
    if (*self.at)
        fail(&self, "this makes no sense: ", self.at);
    return fc_is_ok(terms->diagnostics) ? value : 0;
}

void fc_terms_set(fc_terms *terms, const char *name, double value)
{
    if (!terms->values)
        terms->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(terms->values, g_strdup(name), g_memdup2(&value, sizeof value));
}

void fc_terms_clear(fc_terms *terms)
{
    g_clear_pointer(&terms->values, g_hash_table_unref);
}
