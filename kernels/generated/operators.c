/* Written by schema/generate.py. Do not edit. */

#include "pteron/operators.h"

PT_OPERATOR(abs, "aten::abs.out", "TO", "self\0out", 0);
PT_OPERATOR(acos, "aten::acos.out", "TO", "self\0out", 0);
PT_OPERATOR(acosh, "aten::acosh.out", "TO", "self\0out", 0);
PT_OPERATOR(asin, "aten::asin.out", "TO", "self\0out", 0);
PT_OPERATOR(asinh, "aten::asinh.out", "TO", "self\0out", 0);
PT_OPERATOR(atan, "aten::atan.out", "TO", "self\0out", 0);
PT_OPERATOR(atanh, "aten::atanh.out", "TO", "self\0out", 0);
PT_OPERATOR(ceil, "aten::ceil.out", "TO", "self\0out", 0);
PT_OPERATOR(cos, "aten::cos.out", "TO", "self\0out", 0);
PT_OPERATOR(cosh, "aten::cosh.out", "TO", "self\0out", 0);
PT_OPERATOR(erf, "aten::erf.out", "TO", "self\0out", 0);
PT_OPERATOR(erfc, "aten::erfc.out", "TO", "self\0out", 0);
PT_OPERATOR(exp, "aten::exp.out", "TO", "self\0out", 0);
PT_OPERATOR(exp2, "aten::exp2.out", "TO", "self\0out", 0);
PT_OPERATOR(expm1, "aten::expm1.out", "TO", "self\0out", 0);
PT_OPERATOR(floor, "aten::floor.out", "TO", "self\0out", 0);
PT_OPERATOR(isinf, "aten::isinf.out", "TO", "self\0out", 0);
PT_OPERATOR(isnan, "aten::isnan.out", "TO", "self\0out", 0);
PT_OPERATOR(log, "aten::log.out", "TO", "self\0out", 0);
PT_OPERATOR(log10, "aten::log10.out", "TO", "self\0out", 0);
PT_OPERATOR(log1p, "aten::log1p.out", "TO", "self\0out", 0);
PT_OPERATOR(log2, "aten::log2.out", "TO", "self\0out", 0);
PT_OPERATOR(logit, "aten::logit.out", "TfO", "self\0eps\0out", 0);
PT_OPERATOR(neg, "aten::neg.out", "TO", "self\0out", 0);
PT_OPERATOR(reciprocal, "aten::reciprocal.out", "TO", "self\0out", 0);
PT_OPERATOR(round_decimals, "aten::round.decimals_out", "TIO", "self\0decimals\0out", 0);
PT_OPERATOR(round, "aten::round.out", "TO", "self\0out", 0);
PT_OPERATOR(rsqrt, "aten::rsqrt.out", "TO", "self\0out", 0);
PT_OPERATOR(sign, "aten::sign.out", "TO", "self\0out", 0);
PT_OPERATOR(signbit, "aten::signbit.out", "TO", "self\0out", 0);
PT_OPERATOR(sin, "aten::sin.out", "TO", "self\0out", 0);
PT_OPERATOR(sinh, "aten::sinh.out", "TO", "self\0out", 0);
PT_OPERATOR(sqrt, "aten::sqrt.out", "TO", "self\0out", 0);
PT_OPERATOR(tan, "aten::tan.out", "TO", "self\0out", 0);
PT_OPERATOR(trunc, "aten::trunc.out", "TO", "self\0out", 0);
PT_OPERATOR(elu, "aten::elu.out", "TSSSO", "self\0alpha\0scale\0input_scale\0out", 0);
PT_OPERATOR(gelu, "aten::gelu.out", "TZO", "self\0approximate\0out", 0);
PT_OPERATOR(glu, "aten::glu.out", "TIO", "self\0dim\0out", 0);
PT_OPERATOR(hardtanh, "aten::hardtanh.out", "TSSO", "self\0min_val\0max_val\0out", 0);
PT_OPERATOR(leaky_relu, "aten::leaky_relu.out", "TSO", "self\0negative_slope\0out", 0);
PT_OPERATOR(relu, "aten::relu.out", "TO", "self\0out", 0);
PT_OPERATOR(sigmoid, "aten::sigmoid.out", "TO", "self\0out", 0);
PT_OPERATOR(tanh, "aten::tanh.out", "TO", "self\0out", 0);
PT_OPERATOR(add_scalar, "aten::add.Scalar_out", "TSSO", "self\0other\0alpha\0out", 0);
PT_OPERATOR(add, "aten::add.out", "TTSO", "self\0other\0alpha\0out", 0);
PT_OPERATOR(atan2, "aten::atan2.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(copysign, "aten::copysign.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(div_scalar_mode, "aten::div.Scalar_mode_out", "TSzO", "self\0other\0rounding_mode\0out", 0);
PT_OPERATOR(div_scalar, "aten::div.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(div, "aten::div.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(div_mode, "aten::div.out_mode", "TTzO", "self\0other\0rounding_mode\0out", 0);
PT_OPERATOR(floor_divide, "aten::floor_divide.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(fmod_scalar, "aten::fmod.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(fmod_tensor, "aten::fmod.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(hypot, "aten::hypot.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(mul_scalar, "aten::mul.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(mul, "aten::mul.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(pow_scalar, "aten::pow.Scalar_out", "STO", "self\0exponent\0out", 0);
PT_OPERATOR(pow_tensor_scalar, "aten::pow.Tensor_Scalar_out", "TSO", "self\0exponent\0out", 0);
PT_OPERATOR(pow_tensor_tensor, "aten::pow.Tensor_Tensor_out", "TTO", "self\0exponent\0out", 0);
PT_OPERATOR(remainder_scalar, "aten::remainder.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(remainder_tensor, "aten::remainder.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(rsub_scalar, "aten::rsub.Scalar_out", "TSSO", "self\0other\0alpha\0out", 0);
PT_OPERATOR(sub_scalar, "aten::sub.Scalar_out", "TSSO", "self\0other\0alpha\0out", 0);
PT_OPERATOR(sub, "aten::sub.out", "TTSO", "self\0other\0alpha\0out", 0);
PT_OPERATOR(clamp_tensor, "aten::clamp.Tensor_out", "TttO", "self\0min\0max\0out", 0);
PT_OPERATOR(clamp, "aten::clamp.out", "TssO", "self\0min\0max\0out", 0);
PT_OPERATOR(eq_scalar, "aten::eq.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(eq_tensor, "aten::eq.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(fmax, "aten::fmax.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(fmin, "aten::fmin.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(ge_scalar, "aten::ge.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(ge_tensor, "aten::ge.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(gt_scalar, "aten::gt.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(gt_tensor, "aten::gt.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(le_scalar, "aten::le.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(le_tensor, "aten::le.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(lt_scalar, "aten::lt.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(lt_tensor, "aten::lt.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(masked_fill_scalar, "aten::masked_fill.Scalar_out", "TTSO", "self\0mask\0value\0out", 0);
PT_OPERATOR(maximum, "aten::maximum.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(minimum, "aten::minimum.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(ne_scalar, "aten::ne.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(ne_tensor, "aten::ne.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(where_self, "aten::where.self_out", "TTTO", "condition\0self\0other\0out", 0);
PT_OPERATOR(bitwise_and_scalar, "aten::bitwise_and.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_and_tensor, "aten::bitwise_and.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_left_shift_tensor_scalar, "aten::bitwise_left_shift.Tensor_Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_left_shift_tensor, "aten::bitwise_left_shift.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_not, "aten::bitwise_not.out", "TO", "self\0out", 0);
PT_OPERATOR(bitwise_or_scalar, "aten::bitwise_or.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_or_tensor, "aten::bitwise_or.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_right_shift_tensor_scalar, "aten::bitwise_right_shift.Tensor_Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_right_shift_tensor, "aten::bitwise_right_shift.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_xor_scalar, "aten::bitwise_xor.Scalar_out", "TSO", "self\0other\0out", 0);
PT_OPERATOR(bitwise_xor_tensor, "aten::bitwise_xor.Tensor_out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(logical_and, "aten::logical_and.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(logical_not, "aten::logical_not.out", "TO", "self\0out", 0);
PT_OPERATOR(logical_or, "aten::logical_or.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(logical_xor, "aten::logical_xor.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(conj_copy, "aten::_conj_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(conj_physical, "aten::_conj_physical.out", "TO", "self\0out", 0);
PT_OPERATOR(angle, "aten::angle.out", "TO", "self\0out", 0);
PT_OPERATOR(complex, "aten::complex.out", "TTO", "real\0imag\0out", 0);
PT_OPERATOR(polar, "aten::polar.out", "TTO", "abs\0angle\0out", 0);
PT_OPERATOR(view_as_complex_copy, "aten::view_as_complex_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(view_as_real_copy, "aten::view_as_real_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(addbmm, "aten::addbmm.out", "TTTSSO", "self\0batch1\0batch2\0beta\0alpha\0out", PT_OP_SCRATCH);
PT_OPERATOR(addmm, "aten::addmm.out", "TTTSSO", "self\0mat1\0mat2\0beta\0alpha\0out", PT_OP_SCRATCH);
PT_OPERATOR(addmv, "aten::addmv.out", "TTTSSO", "self\0mat\0vec\0beta\0alpha\0out", PT_OP_SCRATCH);
PT_OPERATOR(bmm, "aten::bmm.out", "TTO", "self\0mat2\0out", PT_OP_SCRATCH);
PT_OPERATOR(linear, "aten::linear.out", "TTtO", "input\0weight\0bias\0out", PT_OP_SCRATCH);
PT_OPERATOR(mm, "aten::mm.out", "TTO", "self\0mat2\0out", PT_OP_SCRATCH);
PT_OPERATOR(convolution, "aten::convolution.out", "TTtNNNBNIO", "input\0weight\0bias\0stride\0padding\0dilation\0transposed\0output_padding\0groups\0out", PT_OP_SCRATCH);
PT_OPERATOR(convolution_backward, "aten::convolution_backward.out", "TTTnNNNBNIMOOO", "grad_output\0input\0weight\0bias_sizes\0stride\0padding\0dilation\0transposed\0output_padding\0groups\0output_mask\0out0\0out1\0out2", PT_OP_SCRATCH);

static const pt_operator *const entries[] = {
    &pt_operator_abs,
    &pt_operator_acos,
    &pt_operator_acosh,
    &pt_operator_asin,
    &pt_operator_asinh,
    &pt_operator_atan,
    &pt_operator_atanh,
    &pt_operator_ceil,
    &pt_operator_cos,
    &pt_operator_cosh,
    &pt_operator_erf,
    &pt_operator_erfc,
    &pt_operator_exp,
    &pt_operator_exp2,
    &pt_operator_expm1,
    &pt_operator_floor,
    &pt_operator_isinf,
    &pt_operator_isnan,
    &pt_operator_log,
    &pt_operator_log10,
    &pt_operator_log1p,
    &pt_operator_log2,
    &pt_operator_logit,
    &pt_operator_neg,
    &pt_operator_reciprocal,
    &pt_operator_round_decimals,
    &pt_operator_round,
    &pt_operator_rsqrt,
    &pt_operator_sign,
    &pt_operator_signbit,
    &pt_operator_sin,
    &pt_operator_sinh,
    &pt_operator_sqrt,
    &pt_operator_tan,
    &pt_operator_trunc,
    &pt_operator_elu,
    &pt_operator_gelu,
    &pt_operator_glu,
    &pt_operator_hardtanh,
    &pt_operator_leaky_relu,
    &pt_operator_relu,
    &pt_operator_sigmoid,
    &pt_operator_tanh,
    &pt_operator_add_scalar,
    &pt_operator_add,
    &pt_operator_atan2,
    &pt_operator_copysign,
    &pt_operator_div_scalar_mode,
    &pt_operator_div_scalar,
    &pt_operator_div,
    &pt_operator_div_mode,
    &pt_operator_floor_divide,
    &pt_operator_fmod_scalar,
    &pt_operator_fmod_tensor,
    &pt_operator_hypot,
    &pt_operator_mul_scalar,
    &pt_operator_mul,
    &pt_operator_pow_scalar,
    &pt_operator_pow_tensor_scalar,
    &pt_operator_pow_tensor_tensor,
    &pt_operator_remainder_scalar,
    &pt_operator_remainder_tensor,
    &pt_operator_rsub_scalar,
    &pt_operator_sub_scalar,
    &pt_operator_sub,
    &pt_operator_clamp_tensor,
    &pt_operator_clamp,
    &pt_operator_eq_scalar,
    &pt_operator_eq_tensor,
    &pt_operator_fmax,
    &pt_operator_fmin,
    &pt_operator_ge_scalar,
    &pt_operator_ge_tensor,
    &pt_operator_gt_scalar,
    &pt_operator_gt_tensor,
    &pt_operator_le_scalar,
    &pt_operator_le_tensor,
    &pt_operator_lt_scalar,
    &pt_operator_lt_tensor,
    &pt_operator_masked_fill_scalar,
    &pt_operator_maximum,
    &pt_operator_minimum,
    &pt_operator_ne_scalar,
    &pt_operator_ne_tensor,
    &pt_operator_where_self,
    &pt_operator_bitwise_and_scalar,
    &pt_operator_bitwise_and_tensor,
    &pt_operator_bitwise_left_shift_tensor_scalar,
    &pt_operator_bitwise_left_shift_tensor,
    &pt_operator_bitwise_not,
    &pt_operator_bitwise_or_scalar,
    &pt_operator_bitwise_or_tensor,
    &pt_operator_bitwise_right_shift_tensor_scalar,
    &pt_operator_bitwise_right_shift_tensor,
    &pt_operator_bitwise_xor_scalar,
    &pt_operator_bitwise_xor_tensor,
    &pt_operator_logical_and,
    &pt_operator_logical_not,
    &pt_operator_logical_or,
    &pt_operator_logical_xor,
    &pt_operator_conj_copy,
    &pt_operator_conj_physical,
    &pt_operator_angle,
    &pt_operator_complex,
    &pt_operator_polar,
    &pt_operator_view_as_complex_copy,
    &pt_operator_view_as_real_copy,
    &pt_operator_addbmm,
    &pt_operator_addmm,
    &pt_operator_addmv,
    &pt_operator_bmm,
    &pt_operator_linear,
    &pt_operator_mm,
    &pt_operator_convolution,
    &pt_operator_convolution_backward,
};

const pt_operator_table pt_all_operators = {entries, sizeof entries / sizeof *entries, NULL};
