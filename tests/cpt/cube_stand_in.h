/* Just enough declarations to compile the STM32Cube sketch. The values mean nothing. */
typedef struct { struct { uint32_t DR; } *Instance; } Handle;
typedef Handle ADC_HandleTypeDef, IWDG_HandleTypeDef, TIM_HandleTypeDef, UART_HandleTypeDef;
typedef enum { FR_OK, FR_EXIST, FR_NOT_READY } FRESULT;
enum {
    ADC_INJECTED_RANK_1, ADC_INJECTED_RANK_2, AT_BOTTOM_GPIO_Port, AT_BOTTOM_Pin, AT_TOP_GPIO_Port, AT_TOP_Pin,
    FA_CREATE_NEW, FA_WRITE, GPIO_PIN_RESET, GPIO_PIN_SET, MOTOR_DOWN_GPIO_Port, MOTOR_DOWN_Pin, TIM_CHANNEL_1,
    TIM_EVENTSOURCE_UPDATE, TIM_IT_UPDATE, UART_FLAG_RXNE
};
extern int USERFatFS, USERFile;
extern char USERPath[];

void HAL_ADCEx_InjectedStart_IT(Handle *), HAL_IWDG_Refresh(Handle *), HAL_GPIO_WritePin(int, int, int),
    HAL_TIM_PWM_Start(Handle *, int), HAL_TIM_PWM_Stop(Handle *, int), HAL_TIM_GenerateEvent(Handle *, int),
    __HAL_TIM_CLEAR_IT(Handle *, int), __HAL_TIM_DISABLE_IT(Handle *, int), __HAL_TIM_ENABLE_IT(Handle *, int),
    __HAL_TIM_SET_AUTORELOAD(Handle *, uint32_t), __HAL_TIM_SET_COMPARE(Handle *, int, uint32_t),
    HAL_UART_Transmit(Handle *, uint8_t *, int, int);
uint32_t HAL_ADCEx_InjectedGetValue(Handle *, int), HAL_GetTick(void);
int HAL_GPIO_ReadPin(int, int), __HAL_UART_GET_FLAG(Handle *, int), f_puts(const char *, int *);
FRESULT f_mount(int *, const char *, int), f_open(int *, const char *, int), f_close(int *);
