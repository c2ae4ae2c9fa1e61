/* Lanes on the GPU: each thread is one. Include gpu/runtime/math/lanes.h, which has the contract.
 */
#pragma once

#define LANES 1
#define UNROLLED _Pragma("unroll")
#define LANE_FN static __device__ __forceinline__

typedef float lane_f;
typedef int32_t lane_i;
typedef uint32_t lane_u;
typedef bool lane_mask;

#define splat_f(value) ((float)(value))
#define splat_i(value) ((int32_t)(value))
#define lane_index() 0
#define to_float(value) ((float)(int32_t)(value))
#define to_int __float2int_rz
#define round_to_int __float2int_rn
#define lane_not(mask) (!(mask))
#define min_f fminf
#define max_f fmaxf
#define abs_f fabsf
#define sqrt_f __fsqrt_rn
#define min_i min
#define max_i max
#define abs_i abs
#define lane_bits(mask) ((uint32_t)(bool)(mask))
#define lane_from_bits(bits) ((bool)((bits)&1))
#define sum_i(value) (value)

LANE_FN lane_f select_f(lane_mask mask, lane_f yes, lane_f no)
{
    return mask ? yes : no;
}

LANE_FN lane_i select_i(lane_mask mask, lane_i yes, lane_i no)
{
    return mask ? yes : no;
}

#define LANE_MEMORY(name, element, lane)                          \
    LANE_FN lane load_##name(const element *from)                 \
    {                                                             \
        return *from;                                             \
    }                                                             \
    LANE_FN void store_##name(element *to, lane value)            \
    {                                                             \
        *to = (element)value;                                     \
    }                                                             \
    LANE_FN lane gather_##name(const element *base, lane_i index) \
    {                                                             \
        return base[index];                                       \
    }

LANE_MEMORY(u8, uint8_t, lane_i)
LANE_MEMORY(u16, uint16_t, lane_i)
LANE_MEMORY(i16, int16_t, lane_i)
LANE_MEMORY(i32, int32_t, lane_i)
LANE_MEMORY(f32, float, lane_f)

#define load_u8_doubled load_u8
#define load_u8_even load_u8
#define load_u16_even load_u16
#define gather_near_f32 gather_f32
#define pick_f32 gather_f32
#define pick_i32 gather_i32
