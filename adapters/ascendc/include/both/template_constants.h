// The constants that declarations of template tiling keys use, on the host and in a kernel.
#pragma once

#include "codes.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

// In place of a list of dtypes or formats: whichever that tensor has.
#define ASCENDC_TPL_INPUT(index) (0x10000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (0x20000 + (index))

#define OPSIEVE_C_DTYPE(name, code, ...) C_DT_##name = (code),
#define OPSIEVE_C_FORMAT(name, code) C_FORMAT_##name = (code),
enum { OPSIEVE_ASCENDC_DTYPES(OPSIEVE_C_DTYPE) OPSIEVE_ASCENDC_FORMATS(OPSIEVE_C_FORMAT) };
