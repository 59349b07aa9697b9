/*
 * A board with no probe: a recorded penetration arrives over USART1 (PA9 and PA10, 115200 baud, 8N1).
 * It uses only what the STM32F103C8 shares with QEMU's stm32vldiscovery, so one image is meant for both.
 *
 * After the command "measure", send a line "steps,load_cell_counts,film_counts" of digits for each sample,
 * then a line with a full stop. That line stands for the lower limit switch. There is no flow control, so a
 * real chip would need a millisecond's pause after each line.
 */
#include "cpt_board.h"
#include "cpt_console.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define RCC_APB2ENR REGISTER(0x40021018u)
#define GPIOA_CRH REGISTER(0x40010804u)
#define USART1_SR REGISTER(0x40013800u)
#define USART1_DR REGISTER(0x40013804u)
#define USART1_BRR REGISTER(0x40013808u)
#define USART1_CR1 REGISTER(0x4001380Cu)

enum { APB2ENR_IOPAEN = 1 << 2, APB2ENR_USART1EN = 1 << 14 };
enum { SR_RXNE = 1 << 5, SR_TXE = 1 << 7 };
enum { CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_UE = 1 << 13 };
enum { RESET_CLOCK_HZ = 8000000, BAUD = 115200 };

static int32_t position;
static bool is_replaying, has_ended;

static int read_usart(void)
{
    return USART1_SR & SR_RXNE ? (int)(USART1_DR & 0xFFu) : -1;
}

void board_motor(board_direction direction)
{
    board_sample unused;

    /* What is left of the recording must not be taken for commands. */
    while (board_next_sample(&unused)) {
    }
    is_replaying = direction == BOARD_DOWN;
    has_ended = false;
    if (direction == BOARD_UP) {
        position = 0;
    }
}

int32_t board_steps(void)
{
    return position;
}

bool board_at_top(void)
{
    return position == 0 && !has_ended;
}

bool board_at_bottom(void)
{
    return has_ended;
}

bool board_next_sample(board_sample *sample)
{
    uint32_t fields[3] = {0, 0, 0}, field = 0;

    while (is_replaying && !has_ended) {
        const int character = read_usart();

        if (character >= '0' && character <= '9') {
            fields[field] = 10 * fields[field] + (uint32_t)(character - '0');
        } else if (character == ',' && field < 2) {
            ++field;
        } else if (character == '.') {
            has_ended = true;
        } else if ((character == '\n' || character == '\r') && field == 2) {
            sample->steps = position = (int32_t)(fields[0] & INT32_MAX);
            sample->load_cell = (uint16_t)fields[1];
            sample->film = (uint16_t)fields[2];
            return true;
        }
    }
    return false;
}

uint32_t board_milliseconds(void)
{
    return 0; /* a recording cannot stall */
}

bool board_log_open(void)
{
    return true;
}

bool board_log_write(const char *line)
{
    (void)line; /* the sender has the log already */
    return true;
}

bool board_log_close(void)
{
    return true;
}

int board_read(void)
{
    return is_replaying ? -1 : read_usart();
}

void board_write(char character)
{
    while (!(USART1_SR & SR_TXE)) {
    }
    USART1_DR = (uint8_t)character;
}

int main(void)
{
    RCC_APB2ENR |= APB2ENR_IOPAEN | APB2ENR_USART1EN;
    GPIOA_CRH = (GPIOA_CRH & ~0xF0u) | 0xA0u; /* PA9 to the USART, push-pull; PA10 is an input already */
    USART1_BRR = (RESET_CLOCK_HZ + BAUD / 2) / BAUD;
    USART1_CR1 = CR1_UE | CR1_TE | CR1_RE;

    cpt_console_start();
    for (;;) {
        cpt_console_poll();
    }
}
