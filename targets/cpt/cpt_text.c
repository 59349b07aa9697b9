#include "cpt_text.h"

#include "cpt_board.h"

char *cpt_format(char text[CPT_NUMBER_SIZE], int32_t value, int decimals)
{
    uint32_t rest = value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
    char digits[CPT_NUMBER_SIZE];
    int count = 0;

    do {
        digits[count++] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0 || count <= decimals);
    if (value < 0) {
        *text++ = '-';
    }
    while (count > 0) {
        if (count == decimals) {
            *text++ = '.';
        }
        *text++ = digits[--count];
    }
    *text = '\0';
    return text;
}

bool cpt_parse(const char *text, float *value)
{
    int32_t digits = 0, scale = 1, count = 0;
    bool has_point = false;

    for (; *text != '\0'; ++text) {
        if (*text == '.' && !has_point) {
            has_point = true;
        } else if (*text >= '0' && *text <= '9' && ++count <= 7) {
            digits = 10 * digits + (*text - '0');
            scale *= has_point ? 10 : 1;
        } else {
            return false;
        }
    }
    *value = (float)digits / (float)scale; /* both are exact, so this is the nearest float */
    return count > 0;
}

void cpt_print(const char *text)
{
    for (; *text != '\0'; ++text) {
        if (*text == '\n') {
            board_write('\r');
        }
        board_write(*text);
    }
}

void cpt_print_real(float value)
{
    char text[CPT_NUMBER_SIZE];

    if (value > -2e6f && value < 2e6f) {
        cpt_format(text, (int32_t)(value * 1000.0f + (value < 0.0f ? -0.5f : 0.5f)), 3);
        cpt_print(text);
    } else {
        cpt_print("overflow");
    }
}

void cpt_print_line(const char *name, int32_t value, int decimals)
{
    char text[CPT_NUMBER_SIZE];

    cpt_format(text, value, decimals);
    cpt_print(name);
    cpt_print(text);
    cpt_print("\n");
}
