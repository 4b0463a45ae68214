// The vendor's numbers for dtypes and formats, as X(NAME, number).
#pragma once

// With the bits of an element, and its type in a kernel.
#define OPSIEVE_ASCENDC_DTYPES(X)       \
  X(FLOAT, 0, 32, float)                \
  X(FLOAT16, 1, 16, half)               \
  X(INT8, 2, 8, int8_t)                 \
  X(INT32, 3, 32, int32_t)              \
  X(UINT8, 4, 8, uint8_t)               \
  X(INT16, 6, 16, int16_t)              \
  X(UINT16, 7, 16, uint16_t)            \
  X(UINT32, 8, 32, uint32_t)            \
  X(INT64, 9, 64, int64_t)              \
  X(UINT64, 10, 64, uint64_t)           \
  X(DOUBLE, 11, 64, double)             \
  X(BOOL, 12, 8, bool)                  \
  X(STRING, 13, 0, void)                \
  X(COMPLEX64, 16, 64, complex64)       \
  X(COMPLEX128, 17, 128, void)          \
  X(QINT8, 18, 8, int8_t)               \
  X(QINT16, 19, 16, int16_t)            \
  X(QINT32, 20, 32, int32_t)            \
  X(QUINT8, 21, 8, uint8_t)             \
  X(QUINT16, 22, 16, uint16_t)          \
  X(BF16, 27, 16, bfloat16_t)           \
  X(UNDEFINED, 28, 0, void)             \
  X(INT4, 29, 4, int4b_t)               \
  X(UINT1, 30, 1, uint8_t)              \
  X(INT2, 31, 2, void)                  \
  X(UINT2, 32, 2, void)                 \
  X(COMPLEX32, 33, 32, complex32)       \
  X(HIFLOAT8, 34, 8, hifloat8_t)        \
  X(FLOAT8_E5M2, 35, 8, fp8_e5m2_t)     \
  X(FLOAT8_E4M3FN, 36, 8, fp8_e4m3fn_t) \
  X(FLOAT8_E8M0, 37, 8, fp8_e8m0_t)     \
  X(FLOAT6_E3M2, 38, 6, void)           \
  X(FLOAT6_E2M3, 39, 6, void)           \
  X(FLOAT4_E2M1, 40, 4, fp4x2_e2m1_t)   \
  X(FLOAT4_E1M2, 41, 4, fp4x2_e1m2_t)   \
  X(MAX, 42, 0, void)

#define OPSIEVE_ASCENDC_FORMATS(X) \
  X(NCHW, 0)                       \
  X(NHWC, 1)                       \
  X(ND, 2)                         \
  X(NC1HWC0, 3)                    \
  X(FRACTAL_Z, 4)                  \
  X(NC1HWC0_C04, 12)               \
  X(FRACTAL_Z_C04, 13)             \
  X(CHWN, 14)                      \
  X(HWCN, 16)                      \
  X(NDHWC, 27)                     \
  X(FRACTAL_ZZ, 28)                \
  X(FRACTAL_NZ, 29)                \
  X(NCDHW, 30)                     \
  X(DHWCN, 31)                     \
  X(NDC1HWC0, 32)                  \
  X(FRACTAL_Z_3D, 33)              \
  X(NC, 35)                        \
  X(RESERVED, 40)                  \
  X(ALL, 41)                       \
  X(NULL, 42)                      \
  X(ND_RNN_BIAS, 43)               \
  X(FRACTAL_ZN_RNN, 44)            \
  X(NCL, 47)                       \
  X(MAX, 255)
