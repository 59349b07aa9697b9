/*
 * A SKETCH of the board functions for STM32Cube HAL and FatFs. It has never run on a board. Copy it into your
 * project under another name, and try it with the screw uncoupled.
 *
 * It expects from STM32CubeMX:
 *   TIM2     counting at 100 kHz; channel 1 as PWM to the driver's STEP; update interrupt on
 *   ADC1     scan mode; injected rank 1 the load cell, rank 2 the film; software start; interrupt on
 *   GPIO     an output MOTOR_DOWN to the driver's DIR; pulled-up inputs AT_TOP and AT_BOTTOM, low at the switch
 *   USART1   115200 baud
 *   IWDG     about 1 s: a reset ends the step pulses if the firmware hangs
 *   FATFS    on your SD card's driver
 *
 * In main.c, after the MX_..._Init calls:
 *   HAL_ADCEx_Calibration_Start(&hadc1);
 *   cpt_console_start();
 *   while (1) { cpt_console_poll(); }
 */
#include "cpt_board.h"
#include "cpt_device.h"
#include "cpt_text.h"
#include "fatfs.h"
#include "main.h"

extern ADC_HandleTypeDef hadc1;
extern IWDG_HandleTypeDef hiwdg;
extern TIM_HandleTypeDef htim2;
extern UART_HandleTypeDef huart1;

/* The filter spans a number of samples, not a distance: use the spacing of your training logs. */
#define STEPS_PER_SAMPLE 40
#define TICKS_PER_STEP (60u * 100000u / CPT_STEPS_PER_MINUTE)
#define QUEUE_LENGTH 16u

#if TICKS_PER_STEP < 2 || TICKS_PER_STEP > 65536
#error "TIM2 needs another counting rate for this motor's speed"
#endif

static volatile int32_t position, step_sign;
static volatile board_sample queue[QUEUE_LENGTH];
static volatile uint32_t queued, taken;

void HAL_TIM_PeriodElapsedCallback(TIM_HandleTypeDef *timer)
{
    if (timer == &htim2) {
        position += step_sign;
        if (step_sign == BOARD_DOWN && position % STEPS_PER_SAMPLE == 0) {
            HAL_ADCEx_InjectedStart_IT(&hadc1);
        }
    }
}

void HAL_ADCEx_InjectedConvCpltCallback(ADC_HandleTypeDef *adc)
{
    if (queued - taken < QUEUE_LENGTH) {
        volatile board_sample *const sample = &queue[queued % QUEUE_LENGTH];

        sample->steps = position;
        sample->load_cell = (uint16_t)HAL_ADCEx_InjectedGetValue(adc, ADC_INJECTED_RANK_1);
        sample->film = (uint16_t)HAL_ADCEx_InjectedGetValue(adc, ADC_INJECTED_RANK_2);
        ++queued;
    }
}

void board_motor(board_direction direction)
{
    __HAL_TIM_DISABLE_IT(&htim2, TIM_IT_UPDATE);
    HAL_TIM_PWM_Stop(&htim2, TIM_CHANNEL_1);
    step_sign = direction;
    taken = queued;
    if (direction != BOARD_STOP) {
        HAL_GPIO_WritePin(MOTOR_DOWN_GPIO_Port, MOTOR_DOWN_Pin,
                          direction == BOARD_DOWN ? GPIO_PIN_SET : GPIO_PIN_RESET);
        __HAL_TIM_SET_AUTORELOAD(&htim2, TICKS_PER_STEP - 1u);
        __HAL_TIM_SET_COMPARE(&htim2, TIM_CHANNEL_1, TICKS_PER_STEP / 2u);
        HAL_TIM_GenerateEvent(&htim2, TIM_EVENTSOURCE_UPDATE); /* loads both, and zeroes the counter */
        __HAL_TIM_CLEAR_IT(&htim2, TIM_IT_UPDATE);
        __HAL_TIM_ENABLE_IT(&htim2, TIM_IT_UPDATE);
        HAL_TIM_PWM_Start(&htim2, TIM_CHANNEL_1);
    }
}

int32_t board_steps(void)
{
    return position;
}

bool board_at_top(void)
{
    return HAL_GPIO_ReadPin(AT_TOP_GPIO_Port, AT_TOP_Pin) == GPIO_PIN_RESET;
}

bool board_at_bottom(void)
{
    return HAL_GPIO_ReadPin(AT_BOTTOM_GPIO_Port, AT_BOTTOM_Pin) == GPIO_PIN_RESET;
}

bool board_next_sample(board_sample *sample)
{
    if (taken == queued) {
        return false;
    }
    *sample = queue[taken % QUEUE_LENGTH];
    ++taken;
    return true;
}

uint32_t board_milliseconds(void)
{
    return HAL_GetTick();
}

/* 1001.CSV, 1002.CSV and so on. An earlier log is never replaced. */
bool board_log_open(void)
{
    FRESULT result = f_mount(&USERFatFS, USERPath, 1) == FR_OK ? FR_EXIST : FR_NOT_READY;

    for (int32_t number = 1001; result == FR_EXIST && number <= 9999; ++number) {
        char name[CPT_NUMBER_SIZE] = "____.CSV";

        *cpt_format(name, number, 0) = '.';
        HAL_IWDG_Refresh(&hiwdg);
        result = f_open(&USERFile, name, FA_WRITE | FA_CREATE_NEW);
    }
    return result == FR_OK;
}

bool board_log_write(const char *line)
{
    return f_puts(line, &USERFile) >= 0;
}

bool board_log_close(void)
{
    return f_close(&USERFile) == FR_OK;
}

int board_read(void)
{
    HAL_IWDG_Refresh(&hiwdg); /* this is called on every pass of the main loop */
    return __HAL_UART_GET_FLAG(&huart1, UART_FLAG_RXNE) ? (int)(huart1.Instance->DR & 0xFFu) : -1;
}

void board_write(char character)
{
    HAL_UART_Transmit(&huart1, (uint8_t *)&character, 1, 10);
}
