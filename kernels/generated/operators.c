/* Written by schema/generate.py. Do not edit. */

#include "pteron/operators.h"

PT_OPERATOR(local_scalar_dense, "aten::_local_scalar_dense", "TR", "self\0out", 0);
PT_OPERATOR(sym_numel, "aten::sym_numel", "TR", "self\0out", 0);
PT_OPERATOR(sym_size_int, "aten::sym_size.int", "TIR", "self\0dim\0out", 0);
PT_OPERATOR(prim_add_scalar, "executorch_prim::add.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_ceil_scalar, "executorch_prim::ceil.Scalar", "SR", "a\0out", 0);
PT_OPERATOR(prim_eq_scalar, "executorch_prim::eq.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_et_copy_index_tensor, "executorch_prim::et_copy_index.tensor", "OTI", "self\0item\0index", 0);
PT_OPERATOR(prim_et_view, "executorch_prim::et_view.default", "TNO", "self\0size\0out", PT_OP_VIEW);
PT_OPERATOR(prim_floordiv_scalar, "executorch_prim::floordiv.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_floordiv_int, "executorch_prim::floordiv.int", "IIR", "a\0b\0out", 0);
PT_OPERATOR(prim_ge_scalar, "executorch_prim::ge.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_gt_scalar, "executorch_prim::gt.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_le_scalar, "executorch_prim::le.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_lt_scalar, "executorch_prim::lt.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_mod_scalar, "executorch_prim::mod.Scalar", "IIR", "a\0b\0out", 0);
PT_OPERATOR(prim_mod_int, "executorch_prim::mod.int", "IIR", "a\0b\0out", 0);
PT_OPERATOR(prim_mul_scalar, "executorch_prim::mul.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_neg_scalar, "executorch_prim::neg.Scalar", "SR", "a\0out", 0);
PT_OPERATOR(prim_round_scalar, "executorch_prim::round.Scalar", "SR", "a\0out", 0);
PT_OPERATOR(prim_sub_scalar, "executorch_prim::sub.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_sym_float_scalar, "executorch_prim::sym_float.Scalar", "SR", "a\0out", 0);
PT_OPERATOR(prim_sym_int_scalar, "executorch_prim::sym_int.Scalar", "SR", "a\0out", 0);
PT_OPERATOR(prim_sym_ite_scalar, "executorch_prim::sym_ite.Scalar", "SSSR", "b\0t\0f\0out", 0);
PT_OPERATOR(prim_sym_max_scalar, "executorch_prim::sym_max.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_sym_min_scalar, "executorch_prim::sym_min.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_sym_not_scalar, "executorch_prim::sym_not.Scalar", "SR", "a\0out", 0);
PT_OPERATOR(prim_truediv_scalar, "executorch_prim::truediv.Scalar", "SSR", "a\0b\0out", 0);
PT_OPERATOR(prim_trunc_scalar, "executorch_prim::trunc.Scalar", "SR", "a\0out", 0);
PT_OPERATOR(to_copy, "aten::_to_copy.out", "TBiO", "self\0non_blocking\0memory_format\0out", 0);
PT_OPERATOR(alias_copy, "aten::alias_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(clone, "aten::clone.out", "TiO", "self\0memory_format\0out", 0);
PT_OPERATOR(copy, "aten::copy.out", "TTBO", "self\0src\0non_blocking\0out", 0);
PT_OPERATOR(copy_inplace, "aten::copy_", "OTB", "self\0src\0non_blocking", 0);
PT_OPERATOR(detach_copy, "aten::detach_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(lift_fresh_copy, "aten::lift_fresh_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(clone_dim_order, "dim_order_ops::_clone_dim_order.out", "TBnO", "self\0non_blocking\0dim_order\0out", 0);
PT_OPERATOR(to_dim_order_copy, "dim_order_ops::_to_dim_order_copy.out", "TBnO", "self\0non_blocking\0dim_order\0out", 0);
PT_OPERATOR(d2h_copy, "et_copy::_d2h_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(h2d_copy, "et_copy::_h2d_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(arange, "aten::arange.out", "SO", "end\0out", 0);
PT_OPERATOR(arange_start, "aten::arange.start_out", "SSSO", "start\0end\0step\0out", 0);
PT_OPERATOR(empty, "aten::empty.out", "NiO", "size\0memory_format\0out", 0);
PT_OPERATOR(empty_permuted, "aten::empty_permuted.out", "NNO", "size\0physical_layout\0out", 0);
PT_OPERATOR(fft_fftfreq, "aten::fft_fftfreq.out", "IFO", "n\0d\0out", 0);
PT_OPERATOR(fft_rfftfreq, "aten::fft_rfftfreq.out", "IFO", "n\0d\0out", 0);
PT_OPERATOR(fill_scalar, "aten::fill.Scalar_out", "TSO", "self\0value\0out", 0);
PT_OPERATOR(fill_tensor, "aten::fill.Tensor_out", "TTO", "self\0value\0out", 0);
PT_OPERATOR(full, "aten::full.out", "NSO", "size\0fill_value\0out", 0);
PT_OPERATOR(full_like, "aten::full_like.out", "TSiO", "self\0fill_value\0memory_format\0out", 0);
PT_OPERATOR(ones, "aten::ones.out", "NO", "size\0out", 0);
PT_OPERATOR(scalar_tensor, "aten::scalar_tensor.out", "SO", "s\0out", 0);
PT_OPERATOR(tril_indices, "aten::tril_indices.out", "IIIO", "row\0col\0offset\0out", 0);
PT_OPERATOR(triu_indices, "aten::triu_indices.out", "IIIO", "row\0col\0offset\0out", 0);
PT_OPERATOR(zeros, "aten::zeros.out", "NO", "size\0out", 0);
PT_OPERATOR(empty_dim_order, "dim_order_ops::_empty_dim_order.out", "NnO", "size\0dim_order\0out", 0);
PT_OPERATOR(native_dropout, "aten::native_dropout.out", "TFbOO", "input\0p\0train\0out0\0out1", 0);
PT_OPERATOR(rand, "aten::rand.out", "NO", "size\0out", 0);
PT_OPERATOR(randn, "aten::randn.out", "NO", "size\0out", 0);
PT_OPERATOR(randperm, "aten::randperm.out", "IO", "n\0out", 0);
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
PT_OPERATOR(frexp_tensor, "aten::frexp.Tensor_out", "TOO", "self\0mantissa\0exponent", 0);
PT_OPERATOR(isinf, "aten::isinf.out", "TO", "self\0out", 0);
PT_OPERATOR(isnan, "aten::isnan.out", "TO", "self\0out", 0);
PT_OPERATOR(lgamma, "aten::lgamma.out", "TO", "self\0out", 0);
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
PT_OPERATOR(ldexp, "aten::ldexp.out", "TTO", "self\0other\0out", 0);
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
PT_OPERATOR(allclose, "aten::allclose.out", "TTFFBBO", "self\0other\0rtol\0atol\0equal_nan\0dummy_param\0out", 0);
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
PT_OPERATOR(add_backward, "pteron::add_backward.out", "TTTSMOO", "grad_output\0self\0other\0alpha\0output_mask\0grad_self\0grad_other", 0);
PT_OPERATOR(addcdiv_backward, "pteron::addcdiv_backward.out", "TTTTSMOOO", "grad_output\0self\0tensor1\0tensor2\0value\0output_mask\0grad_self\0grad_tensor1\0grad_tensor2", 0);
PT_OPERATOR(addcmul_backward, "pteron::addcmul_backward.out", "TTTTSMOOO", "grad_output\0self\0tensor1\0tensor2\0value\0output_mask\0grad_self\0grad_tensor1\0grad_tensor2", 0);
PT_OPERATOR(copy_backward, "pteron::copy_backward.out", "TTO", "grad_output\0src\0grad_src", 0);
PT_OPERATOR(mul_backward, "pteron::mul_backward.out", "TTTMOO", "grad_output\0self\0other\0output_mask\0grad_self\0grad_other", 0);
PT_OPERATOR(where_backward, "pteron::where_backward.out", "TTTTMOO", "grad_output\0condition\0self\0other\0output_mask\0grad_self\0grad_other", 0);
PT_OPERATOR(as_strided_copy, "aten::as_strided_copy.out", "TNNiO", "self\0size\0stride\0storage_offset\0out", 0);
PT_OPERATOR(diagonal_copy, "aten::diagonal_copy.out", "TIIIO", "self\0offset\0dim1\0dim2\0out", 0);
PT_OPERATOR(expand_copy, "aten::expand_copy.out", "TNBO", "self\0size\0implicit\0out", 0);
PT_OPERATOR(narrow_copy, "aten::narrow_copy.out", "TIIIO", "self\0dim\0start\0length\0out", 0);
PT_OPERATOR(permute_copy, "aten::permute_copy.out", "TNO", "self\0dims\0out", 0);
PT_OPERATOR(select_copy_int, "aten::select_copy.int_out", "TIIO", "self\0dim\0index\0out", 0);
PT_OPERATOR(slice_copy_tensor, "aten::slice_copy.Tensor_out", "TIiiIO", "self\0dim\0start\0end\0step\0out", 0);
PT_OPERATOR(squeeze_copy_dim, "aten::squeeze_copy.dim_out", "TIO", "self\0dim\0out", 0);
PT_OPERATOR(squeeze_copy_dims, "aten::squeeze_copy.dims_out", "TNO", "self\0dim\0out", 0);
PT_OPERATOR(t_copy, "aten::t_copy.out", "TO", "self\0out", 0);
PT_OPERATOR(transpose_copy_int, "aten::transpose_copy.int_out", "TIIO", "self\0dim0\0dim1\0out", 0);
PT_OPERATOR(unfold_copy, "aten::unfold_copy.out", "TIIIO", "self\0dimension\0size\0step\0out", 0);
PT_OPERATOR(unsqueeze_copy, "aten::unsqueeze_copy.out", "TIO", "self\0dim\0out", 0);
PT_OPERATOR(view_copy_dtype, "aten::view_copy.dtype_out", "TIO", "self\0dtype\0out", 0);
PT_OPERATOR(view_copy, "aten::view_copy.out", "TNO", "self\0size\0out", 0);
PT_OPERATOR(cat, "aten::cat.out", "LIO", "tensors\0dim\0out", 0);
PT_OPERATOR(diagonal_scatter, "aten::diagonal_scatter.out", "TTIIIO", "self\0src\0offset\0dim1\0dim2\0out", 0);
PT_OPERATOR(flip, "aten::flip.out", "TNO", "self\0dims\0out", 0);
PT_OPERATOR(pixel_shuffle, "aten::pixel_shuffle.out", "TIO", "self\0upscale_factor\0out", 0);
PT_OPERATOR(pixel_unshuffle, "aten::pixel_unshuffle.out", "TIO", "self\0downscale_factor\0out", 0);
PT_OPERATOR(repeat, "aten::repeat.out", "TNO", "self\0repeats\0out", 0);
PT_OPERATOR(roll, "aten::roll.out", "TNNO", "self\0shifts\0dims\0out", 0);
PT_OPERATOR(select_scatter, "aten::select_scatter.out", "TTIIO", "self\0src\0dim\0index\0out", 0);
PT_OPERATOR(slice_scatter, "aten::slice_scatter.out", "TTIiiIO", "self\0src\0dim\0start\0end\0step\0out", 0);
PT_OPERATOR(split_copy_tensor, "aten::split_copy.Tensor_out", "TIIW", "self\0split_size\0dim\0out", 0);
PT_OPERATOR(split_with_sizes_copy, "aten::split_with_sizes_copy.out", "TNIW", "self\0split_sizes\0dim\0out", 0);
PT_OPERATOR(stack, "aten::stack.out", "LIO", "tensors\0dim\0out", 0);
PT_OPERATOR(tril, "aten::tril.out", "TIO", "self\0diagonal\0out", 0);
PT_OPERATOR(unbind_copy_int, "aten::unbind_copy.int_out", "TIW", "self\0dim\0out", 0);
PT_OPERATOR(constant_pad_nd, "aten::constant_pad_nd.out", "TNSO", "self\0pad\0value\0out", 0);
PT_OPERATOR(reflection_pad1d, "aten::reflection_pad1d.out", "TNO", "self\0padding\0out", 0);
PT_OPERATOR(reflection_pad2d, "aten::reflection_pad2d.out", "TNO", "self\0padding\0out", 0);
PT_OPERATOR(reflection_pad3d, "aten::reflection_pad3d.out", "TNO", "self\0padding\0out", 0);
PT_OPERATOR(replication_pad1d, "aten::replication_pad1d.out", "TNO", "self\0padding\0out", 0);
PT_OPERATOR(replication_pad2d, "aten::replication_pad2d.out", "TNO", "self\0padding\0out", 0);
PT_OPERATOR(replication_pad3d, "aten::replication_pad3d.out", "TNO", "self\0padding\0out", 0);
PT_OPERATOR(gather, "aten::gather.out", "TITBO", "self\0dim\0index\0sparse_grad\0out", 0);
PT_OPERATOR(index_tensor, "aten::index.Tensor_out", "TlO", "self\0indices\0out", 0);
PT_OPERATOR(index_put, "aten::index_put.out", "TlTBO", "self\0indices\0values\0accumulate\0out", 0);
PT_OPERATOR(index_put_inplace, "aten::index_put_", "OlTB", "self\0indices\0values\0accumulate", 0);
PT_OPERATOR(index_reduce, "aten::index_reduce.out", "TITTZBO", "self\0dim\0index\0source\0reduce\0include_self\0out", PT_OP_SCRATCH);
PT_OPERATOR(index_select, "aten::index_select.out", "TITO", "self\0dim\0index\0out", 0);
PT_OPERATOR(masked_scatter, "aten::masked_scatter.out", "TTTO", "self\0mask\0source\0out", 0);
PT_OPERATOR(masked_select, "aten::masked_select.out", "TTO", "self\0mask\0out", 0);
PT_OPERATOR(nonzero, "aten::nonzero.out", "TO", "self\0out", 0);
PT_OPERATOR(nonzero_static, "aten::nonzero_static.out", "TIIO", "self\0size\0fill_value\0out", 0);
PT_OPERATOR(put, "aten::put.out", "TTTBO", "self\0index\0source\0accumulate\0out", 0);
PT_OPERATOR(repeat_interleave_tensor, "aten::repeat_interleave.Tensor_out", "TiO", "repeats\0output_size\0out", 0);
PT_OPERATOR(scatter_reduce, "aten::scatter.reduce_out", "TITTZO", "self\0dim\0index\0src\0reduce\0out", PT_OP_SCRATCH);
PT_OPERATOR(scatter_src, "aten::scatter.src_out", "TITTO", "self\0dim\0index\0src\0out", 0);
PT_OPERATOR(scatter_value, "aten::scatter.value_out", "TITSO", "self\0dim\0index\0value\0out", 0);
PT_OPERATOR(scatter_value_reduce, "aten::scatter.value_reduce_out", "TITSZO", "self\0dim\0index\0value\0reduce\0out", PT_OP_SCRATCH);
PT_OPERATOR(scatter_add, "aten::scatter_add.out", "TITTO", "self\0dim\0index\0src\0out", PT_OP_SCRATCH);
PT_OPERATOR(scatter_reduce_two, "aten::scatter_reduce.two_out", "TITTZBO", "self\0dim\0index\0src\0reduce\0include_self\0out", PT_OP_SCRATCH);
PT_OPERATOR(embedding_bag_forward_only, "aten::_embedding_bag_forward_only.out", "TTTBIBtBIOOOO", "weight\0indices\0offsets\0scale_grad_by_freq\0mode\0sparse\0per_sample_weights\0include_last_offset\0padding_idx\0out0\0out1\0out2\0out3", 0);
PT_OPERATOR(embedding, "aten::embedding.out", "TTIBBO", "weight\0indices\0padding_idx\0scale_grad_by_freq\0sparse\0out", 0);
PT_OPERATOR(embedding_dense_backward, "aten::embedding_dense_backward.out", "TTIIBO", "grad_output\0indices\0num_weights\0padding_idx\0scale_grad_by_freq\0out", PT_OP_SCRATCH);
PT_OPERATOR(amax, "aten::amax.out", "TNBO", "self\0dim\0keepdim\0out", 0);
PT_OPERATOR(amin, "aten::amin.out", "TNBO", "self\0dim\0keepdim\0out", 0);
PT_OPERATOR(any_all, "aten::any.all_out", "TO", "self\0out", 0);
PT_OPERATOR(any_dims, "aten::any.dims_out", "TnBO", "self\0dim\0keepdim\0out", 0);
PT_OPERATOR(any, "aten::any.out", "TIBO", "self\0dim\0keepdim\0out", 0);
PT_OPERATOR(argmax, "aten::argmax.out", "TiBO", "self\0dim\0keepdim\0out", 0);
PT_OPERATOR(argmin, "aten::argmin.out", "TiBO", "self\0dim\0keepdim\0out", 0);
PT_OPERATOR(max_dim_max, "aten::max.dim_max", "TIBOO", "self\0dim\0keepdim\0max\0max_values", 0);
PT_OPERATOR(max_unary, "aten::max.unary_out", "TO", "self\0out", 0);
PT_OPERATOR(mean_dtype, "aten::mean.dtype_out", "TiO", "self\0dtype\0out", 0);
PT_OPERATOR(mean, "aten::mean.out", "TnBiO", "self\0dim\0keepdim\0dtype\0out", 0);
PT_OPERATOR(min_dim_min, "aten::min.dim_min", "TIBOO", "self\0dim\0keepdim\0min\0min_indices", 0);
PT_OPERATOR(min_unary, "aten::min.unary_out", "TO", "self\0out", 0);
PT_OPERATOR(prod_int, "aten::prod.int_out", "TIBiO", "self\0dim\0keepdim\0dtype\0out", 0);
PT_OPERATOR(prod, "aten::prod.out", "TiO", "self\0dtype\0out", 0);
PT_OPERATOR(sum_intlist, "aten::sum.IntList_out", "TnBiO", "self\0dim\0keepdim\0dtype\0out", 0);
PT_OPERATOR(var_correction, "aten::var.correction_out", "TnsBO", "self\0dim\0correction\0keepdim\0out", 0);
PT_OPERATOR(var, "aten::var.out", "TnBBO", "self\0dim\0unbiased\0keepdim\0out", 0);
PT_OPERATOR(var_mean_correction, "aten::var_mean.correction_out", "TnsBOO", "self\0dim\0correction\0keepdim\0out0\0out1", 0);
PT_OPERATOR(cummax, "aten::cummax.out", "TIOO", "self\0dim\0values\0indices", 0);
PT_OPERATOR(cummin, "aten::cummin.out", "TIOO", "self\0dim\0values\0indices", 0);
PT_OPERATOR(cumprod, "aten::cumprod.out", "TIiO", "self\0dim\0dtype\0out", 0);
PT_OPERATOR(cumsum, "aten::cumsum.out", "TIiO", "self\0dim\0dtype\0out", 0);
PT_OPERATOR(logcumsumexp, "aten::logcumsumexp.out", "TIO", "self\0dim\0out", 0);
PT_OPERATOR(bucketize_tensor, "aten::bucketize.Tensor_out", "TTBBO", "self\0boundaries\0out_int32\0right\0out", 0);
PT_OPERATOR(histc, "aten::histc.out", "TISSO", "self\0bins\0min\0max\0out", PT_OP_SCRATCH);
PT_OPERATOR(kthvalue_values, "aten::kthvalue.values", "TIIBOO", "self\0k\0dim\0keepdim\0values\0indices", 0);
PT_OPERATOR(median_dim_values, "aten::median.dim_values", "TIBOO", "self\0dim\0keepdim\0values\0indices", 0);
PT_OPERATOR(nanmedian_dim_values, "aten::nanmedian.dim_values", "TIBOO", "self\0dim\0keepdim\0values\0indices", 0);
PT_OPERATOR(nanmedian, "aten::nanmedian.out", "TO", "self\0out", 0);
PT_OPERATOR(searchsorted_tensor, "aten::searchsorted.Tensor_out", "TTBBztO", "sorted_sequence\0self\0out_int32\0right\0side\0sorter\0out", 0);
PT_OPERATOR(sort_values, "aten::sort.values", "TIBOO", "self\0dim\0descending\0values\0indices", 0);
PT_OPERATOR(sort_values_stable, "aten::sort.values_stable", "TbIBOO", "self\0stable\0dim\0descending\0values\0indices", 0);
PT_OPERATOR(topk_values, "aten::topk.values", "TIIBBOO", "self\0k\0dim\0largest\0sorted\0values\0indices", 0);
PT_OPERATOR(cdist_forward, "aten::_cdist_forward.out", "TTFiO", "x1\0x2\0p\0compute_mode\0out", 0);
PT_OPERATOR(pdist_forward, "aten::_pdist_forward.out", "TFO", "self\0p\0out", 0);
PT_OPERATOR(dist, "aten::dist.out", "TTSO", "self\0other\0p\0out", 0);
PT_OPERATOR(fft_c2c, "aten::_fft_c2c.out", "TNIBO", "self\0dim\0normalization\0forward\0out", PT_OP_SCRATCH);
PT_OPERATOR(fft_c2r, "aten::_fft_c2r.out", "TNIIO", "self\0dim\0normalization\0last_dim_size\0out", PT_OP_SCRATCH);
PT_OPERATOR(fft_r2c, "aten::_fft_r2c.out", "TNIBO", "self\0dim\0normalization\0onesided\0out", PT_OP_SCRATCH);
PT_OPERATOR(log_softmax, "aten::_log_softmax.out", "TIBO", "self\0dim\0half_to_float\0out", 0);
PT_OPERATOR(softmax, "aten::_softmax.out", "TIBO", "self\0dim\0half_to_float\0out", 0);
PT_OPERATOR(native_batch_norm_legit_no_stats, "aten::_native_batch_norm_legit.no_stats_out", "TttBFFOOO", "input\0weight\0bias\0training\0momentum\0eps\0out\0save_mean\0save_invstd", 0);
PT_OPERATOR(native_batch_norm_legit, "aten::_native_batch_norm_legit.out", "TttOOBFFOOO", "input\0weight\0bias\0running_mean\0running_var\0training\0momentum\0eps\0out\0save_mean\0save_invstd", 0);
PT_OPERATOR(native_batch_norm_legit_no_training, "aten::_native_batch_norm_legit_no_training.out", "TttTTFFOOO", "input\0weight\0bias\0running_mean\0running_var\0momentum\0eps\0out0\0out1\0out2", 0);
PT_OPERATOR(native_batch_norm, "aten::native_batch_norm.out", "TttttBFFOOO", "input\0weight\0bias\0running_mean\0running_var\0training\0momentum\0eps\0out\0save_mean\0save_invstd", 0);
PT_OPERATOR(native_batch_norm_backward, "aten::native_batch_norm_backward.out", "TTtttttBFMOOO", "grad_out\0input\0weight\0running_mean\0running_var\0save_mean\0save_invstd\0train\0eps\0output_mask\0out0\0out1\0out2", 0);
PT_OPERATOR(native_group_norm, "aten::native_group_norm.out", "TttIIIIFOOO", "input\0weight\0bias\0N\0C\0HxW\0group\0eps\0out0\0out1\0out2", 0);
PT_OPERATOR(native_group_norm_backward, "aten::native_group_norm_backward.out", "TTTTtIIIIMOOO", "grad_out\0input\0mean\0rstd\0weight\0N\0C\0HxW\0group\0output_mask\0out0\0out1\0out2", 0);
PT_OPERATOR(native_layer_norm, "aten::native_layer_norm.out", "TNttFOOO", "input\0normalized_shape\0weight\0bias\0eps\0out0\0out1\0out2", 0);
PT_OPERATOR(native_layer_norm_backward, "aten::native_layer_norm_backward.out", "TTNTTttMOOO", "grad_out\0input\0normalized_shape\0mean\0rstd\0weight\0bias\0output_mask\0out0\0out1\0out2", 0);
PT_OPERATOR(adaptive_avg_pool2d, "aten::_adaptive_avg_pool2d.out", "TNO", "self\0output_size\0out", 0);
PT_OPERATOR(adaptive_avg_pool2d_backward, "aten::_adaptive_avg_pool2d_backward.out", "TTO", "grad_output\0self\0out", PT_OP_SCRATCH);
PT_OPERATOR(adaptive_avg_pool3d, "aten::_adaptive_avg_pool3d.out", "TNO", "self\0output_size\0out", 0);
PT_OPERATOR(adaptive_max_pool2d, "aten::adaptive_max_pool2d.out", "TNOO", "self\0output_size\0out\0indices", 0);
PT_OPERATOR(adaptive_max_pool3d, "aten::adaptive_max_pool3d.out", "TNOO", "self\0output_size\0out\0indices", 0);
PT_OPERATOR(avg_pool2d, "aten::avg_pool2d.out", "TNNNBBiO", "self\0kernel_size\0stride\0padding\0ceil_mode\0count_include_pad\0divisor_override\0out", 0);
PT_OPERATOR(avg_pool2d_backward, "aten::avg_pool2d_backward.grad_input", "TTNNNBBiO", "grad_output\0self\0kernel_size\0stride\0padding\0ceil_mode\0count_include_pad\0divisor_override\0grad_input", PT_OP_SCRATCH);
PT_OPERATOR(avg_pool3d, "aten::avg_pool3d.out", "TNNNBBiO", "self\0kernel_size\0stride\0padding\0ceil_mode\0count_include_pad\0divisor_override\0out", 0);
PT_OPERATOR(col2im, "aten::col2im.out", "TNNNNNO", "self\0output_size\0kernel_size\0dilation\0padding\0stride\0out", 0);
PT_OPERATOR(max_pool2d_with_indices, "aten::max_pool2d_with_indices.out", "TNNNNBOO", "self\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0out\0indices", 0);
PT_OPERATOR(max_pool2d_with_indices_backward, "aten::max_pool2d_with_indices_backward.grad_input", "TTNNNNBTO", "grad_output\0self\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0indices\0grad_input", PT_OP_SCRATCH);
PT_OPERATOR(max_pool3d_with_indices, "aten::max_pool3d_with_indices.out", "TNNNNBOO", "self\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0out\0indices", 0);
PT_OPERATOR(upsample_bilinear2d_aa, "aten::_upsample_bilinear2d_aa.out", "TNBffO", "self\0output_size\0align_corners\0scales_h\0scales_w\0out", 0);
PT_OPERATOR(grid_sampler_2d, "aten::grid_sampler_2d.out", "TTIIBO", "input\0grid\0interpolation_mode\0padding_mode\0align_corners\0out", 0);
PT_OPERATOR(grid_sampler_3d, "aten::grid_sampler_3d.out", "TTIIBO", "input\0grid\0interpolation_mode\0padding_mode\0align_corners\0out", 0);
PT_OPERATOR(upsample_bilinear2d_vec, "aten::upsample_bilinear2d.vec_out", "TnBdO", "input\0output_size\0align_corners\0scale_factors\0out", 0);
PT_OPERATOR(upsample_nearest2d_vec, "aten::upsample_nearest2d.vec_out", "TndO", "input\0output_size\0scale_factors\0out", 0);
PT_OPERATOR(addbmm, "aten::addbmm.out", "TTTSSO", "self\0batch1\0batch2\0beta\0alpha\0out", PT_OP_SCRATCH);
PT_OPERATOR(addmm, "aten::addmm.out", "TTTSSO", "self\0mat1\0mat2\0beta\0alpha\0out", PT_OP_SCRATCH);
PT_OPERATOR(addmv, "aten::addmv.out", "TTTSSO", "self\0mat\0vec\0beta\0alpha\0out", PT_OP_SCRATCH);
PT_OPERATOR(bmm, "aten::bmm.out", "TTO", "self\0mat2\0out", PT_OP_SCRATCH);
PT_OPERATOR(linear, "aten::linear.out", "TTtO", "input\0weight\0bias\0out", PT_OP_SCRATCH);
PT_OPERATOR(mm, "aten::mm.out", "TTO", "self\0mat2\0out", PT_OP_SCRATCH);
PT_OPERATOR(quantized_add, "quantized_decomposed::add.out", "TFIIITFIIIFIIIO", "a\0a_scale\0a_zero_point\0a_quant_min\0a_quant_max\0b\0b_scale\0b_zero_point\0b_quant_min\0b_quant_max\0out_scale\0out_zero_point\0out_quant_min\0out_quant_max\0out", 0);
PT_OPERATOR(quantized_choose_qparams_tensor, "quantized_decomposed::choose_qparams.Tensor_out", "TIIFIOO", "input\0quant_min\0quant_max\0eps\0dtype\0scale_out\0zero_point_out", 0);
PT_OPERATOR(quantized_choose_qparams_per_token_asymmetric, "quantized_decomposed::choose_qparams_per_token_asymmetric.out", "TIOO", "input\0dtype\0scale_out\0zero_point_out", 0);
PT_OPERATOR(quantized_dequantize_per_channel, "quantized_decomposed::dequantize_per_channel.out", "TTtIIIIiO", "input\0scales\0zero_points\0axis\0quant_min\0quant_max\0dtype\0out_dtype\0out", 0);
PT_OPERATOR(quantized_dequantize_per_tensor_tensor, "quantized_decomposed::dequantize_per_tensor.Tensor_out", "TTTIIIiO", "input\0scale\0zero_point\0quant_min\0quant_max\0dtype\0out_dtype\0out", 0);
PT_OPERATOR(quantized_dequantize_per_tensor, "quantized_decomposed::dequantize_per_tensor.out", "TFIIIIiO", "input\0scale\0zero_point\0quant_min\0quant_max\0dtype\0out_dtype\0out", 0);
PT_OPERATOR(quantized_dequantize_per_token, "quantized_decomposed::dequantize_per_token.out", "TTTIIIIO", "input\0scales\0zero_points\0quant_min\0quant_max\0dtype\0output_dtype\0out", 0);
PT_OPERATOR(quantized_quantize_per_channel, "quantized_decomposed::quantize_per_channel.out", "TTTIIIIO", "input\0scales\0zero_points\0axis\0quant_min\0quant_max\0dtype\0out", 0);
PT_OPERATOR(quantized_quantize_per_tensor_tensor, "quantized_decomposed::quantize_per_tensor.Tensor_out", "TTTIIIO", "input\0scale\0zero_point\0quant_min\0quant_max\0dtype\0out", 0);
PT_OPERATOR(quantized_quantize_per_tensor, "quantized_decomposed::quantize_per_tensor.out", "TFIIIIO", "input\0scale\0zero_point\0quant_min\0quant_max\0dtype\0out", 0);
PT_OPERATOR(quantized_quantize_per_token, "quantized_decomposed::quantize_per_token.out", "TTTIIIO", "input\0scales\0zero_points\0quant_min\0quant_max\0dtype\0out", 0);
PT_OPERATOR(dynamic_linear, "pteron::dynamic_linear.out", "TTTtTtIIIIBFtffIO", "input\0weight\0scales\0zero_points\0sums\0bias\0depth\0bits\0block\0panel\0per_token\0eps\0residual\0min\0max\0activation\0out", PT_OP_SCRATCH);
PT_OPERATOR(packed_linear, "pteron::packed_linear.out", "TTTttIO", "input\0weight\0weight_scales\0weight_zero_points\0bias\0bits\0out", 0);
PT_OPERATOR(quantized_embedding_2bit_dtype, "quantized_decomposed::embedding_2bit.dtype_out", "TTtIITiO", "weight\0weight_scales\0weight_zero_points\0weight_quant_min\0weight_quant_max\0indices\0dtype\0out", 0);
PT_OPERATOR(quantized_embedding_2bit, "quantized_decomposed::embedding_2bit.out", "TTtIITO", "weight\0weight_scales\0weight_zero_points\0weight_quant_min\0weight_quant_max\0indices\0out", 0);
PT_OPERATOR(quantized_embedding_4bit_dtype, "quantized_decomposed::embedding_4bit.dtype_out", "TTtIITiO", "weight\0weight_scales\0weight_zero_points\0weight_quant_min\0weight_quant_max\0indices\0dtype\0out", 0);
PT_OPERATOR(quantized_embedding_4bit, "quantized_decomposed::embedding_4bit.out", "TTtIITO", "weight\0weight_scales\0weight_zero_points\0weight_quant_min\0weight_quant_max\0indices\0out", 0);
PT_OPERATOR(quantized_embedding_byte_dtype, "quantized_decomposed::embedding_byte.dtype_out", "TTtIITiO", "weight\0weight_scales\0weight_zero_points\0weight_quant_min\0weight_quant_max\0indices\0dtype\0out", 0);
PT_OPERATOR(quantized_embedding_byte, "quantized_decomposed::embedding_byte.out", "TTtIITO", "weight\0weight_scales\0weight_zero_points\0weight_quant_min\0weight_quant_max\0indices\0out", 0);
PT_OPERATOR(quantized_mixed_linear, "quantized_decomposed::mixed_linear.out", "TTTtiO", "input\0weight\0weight_scales\0weight_zero_points\0dtype\0out", 0);
PT_OPERATOR(quantized_mixed_mm, "quantized_decomposed::mixed_mm.out", "TTTtO", "input\0weight\0weight_scales\0weight_zero_points\0out", 0);
PT_OPERATOR(banded_convolution, "pteron::banded_convolution.out", "TTtIIINNNNIffIO", "input\0weight\0bias\0features\0layout\0panel\0kernel_size\0stride\0padding\0dilation\0groups\0min\0max\0activation\0out", PT_OP_SCRATCH);
PT_OPERATOR(chained_convolution, "pteron::chained_convolution.out", "TTtIIINNNNIffIttNNNffIO", "input\0weight\0bias\0features\0layout\0panel\0kernel_size\0stride\0padding\0dilation\0groups\0min\0max\0activation\0next_weight\0next_bias\0next_kernel_size\0next_stride\0next_padding\0next_min\0next_max\0next_activation\0out", PT_OP_SCRATCH);
PT_OPERATOR(fused_avg_pool, "pteron::fused_avg_pool.out", "TNNNIO", "input\0kernel_size\0stride\0padding\0divisor\0out", 0);
PT_OPERATOR(fused_convolution, "pteron::fused_convolution.out", "TTttIIINNNNIffIO", "input\0weight\0bias\0residual\0features\0layout\0panel\0kernel_size\0stride\0padding\0dilation\0groups\0min\0max\0activation\0out", 0);
PT_OPERATOR(fused_linear, "pteron::fused_linear.out", "TTttIIIffIO", "input\0weight\0bias\0residual\0features\0layout\0panel\0min\0max\0activation\0out", 0);
PT_OPERATOR(fused_max_pool, "pteron::fused_max_pool.out", "TNNNNO", "input\0kernel_size\0stride\0padding\0dilation\0out", 0);
PT_OPERATOR(half_convolution, "pteron::half_convolution.out", "TTtttIINNNNIffIO", "input\0weight\0scale\0bias\0residual\0features\0panel\0kernel_size\0stride\0padding\0dilation\0groups\0min\0max\0activation\0out", 0);
PT_OPERATOR(half_linear, "pteron::half_linear.out", "TTtttIIffIO", "input\0weight\0scale\0bias\0residual\0features\0panel\0min\0max\0activation\0out", 0);
PT_OPERATOR(sparse_linear, "pteron::sparse_linear.out", "TTTTtO", "input\0weight\0columns\0ends\0bias\0out", 0);
PT_OPERATOR(transposed_convolution, "pteron::transposed_convolution.out", "TTttIIINNNNIffIO", "input\0weight\0bias\0residual\0features\0layout\0panel\0kernel_size\0stride\0padding\0output_padding\0groups\0min\0max\0activation\0out", 0);
PT_OPERATOR(winograd_activated, "pteron::winograd_activated.out", "TTttIIINtIffIO", "input\0weight\0bias\0residual\0features\0layout\0panel\0padding\0transformed\0tile\0min\0max\0activation\0out", PT_OP_SCRATCH);
PT_OPERATOR(winograd_convolution, "pteron::winograd_convolution.out", "TTttIIINTIffO", "input\0weight\0bias\0residual\0features\0layout\0panel\0padding\0transformed\0tile\0min\0max\0out", PT_OP_SCRATCH);
PT_OPERATOR(fused_elementwise, "pteron::fused_elementwise.out", "LNdO", "inputs\0steps\0numbers\0out", 0);
PT_OPERATOR(attention, "pteron::attention.out", "TTTtFFBO", "query\0key\0value\0mask\0scale\0fill\0safe\0out", PT_OP_SCRATCH);
PT_OPERATOR(cached_attention, "pteron::cached_attention.out", "TttOOtNtFFBBO", "query\0key\0value\0key_cache\0value_cache\0positions\0dims\0mask\0scale\0fill\0safe\0keep\0out", PT_OP_SCRATCH);
PT_OPERATOR(layer_norm, "pteron::layer_norm.out", "TtttFO", "input\0residual\0weight\0bias\0eps\0out", PT_OP_SCRATCH);
PT_OPERATOR(rms_norm, "pteron::rms_norm.out", "TtFO", "input\0weight\0eps\0out", PT_OP_SCRATCH);
PT_OPERATOR(rotary, "pteron::rotary.out", "TTTBO", "input\0cos\0sin\0interleaved\0out", 0);
PT_OPERATOR(custom_quantized_sdpa, "llama::custom_quantized_sdpa.out", "TTTItFBfttttttBO", "query\0key\0value\0start_pos\0attn_mask\0drpout_p\0is_causal\0scale\0q_zero_points\0q_scales\0k_zero_points\0k_scales\0v_zero_points\0v_scales\0is_seq_at_dim_2\0out", PT_OP_SCRATCH);
PT_OPERATOR(custom_sdpa, "llama::custom_sdpa.out", "TTTItFBfO", "query\0key\0value\0start_pos\0attn_mask\0drpout_p\0is_causal\0scale\0out", PT_OP_SCRATCH);
PT_OPERATOR(fast_hadamard_transform, "llama::fast_hadamard_transform.out", "TO", "mat\0out", PT_OP_SCRATCH);
PT_OPERATOR(sdpa_with_kv_cache, "llama::sdpa_with_kv_cache.out", "TTTOOIItFBfO", "query\0key\0value\0key_cache\0value_cache\0start_pos\0seq_len\0attn_mask\0drpout_p\0is_causal\0scale\0out", PT_OP_SCRATCH);
PT_OPERATOR(update_cache, "llama::update_cache.out", "TOIO", "value\0cache\0start_pos\0out", 0);
PT_OPERATOR(update_cache_with_indices, "llama::update_cache_with_indices.out", "TOITO", "value\0cache\0start_pos\0indices\0out", 0);
PT_OPERATOR(gru, "pteron::gru.out", "TTTTttBBNO", "input\0hidden\0input_weight\0hidden_weight\0input_bias\0hidden_bias\0reverse\0all_outputs\0packing\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_gru, "pteron::int8_gru.out", "TTTTTIINBBO", "input\0hidden\0input_weight\0hidden_weight\0scaling\0layout\0multiplier\0output\0reverse\0all_outputs\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_lstm, "pteron::int8_lstm.out", "TTTTTTIINIIBBBOO", "input\0hidden\0cell\0input_weight\0hidden_weight\0scaling\0layout\0multiplier\0output\0cell_bits\0cell_clip\0reverse\0all_outputs\0all_cells\0out\0cells", PT_OP_SCRATCH);
PT_OPERATOR(lstm, "pteron::lstm.out", "TTTTTttfBBBNOO", "input\0hidden\0cell\0input_weight\0hidden_weight\0input_bias\0hidden_bias\0cell_clip\0reverse\0all_outputs\0all_cells\0packing\0out\0cells", PT_OP_SCRATCH);
PT_OPERATOR(tflite_lstm, "pteron::tflite_lstm.out", "TTTTTTTIINNIIBBBOO", "input\0hidden\0cell\0input_weight\0hidden_weight\0scaling\0table\0layout\0multiplier\0shifts\0output\0cell_bits\0cell_clip\0reverse\0all_outputs\0all_cells\0out\0cells", PT_OP_SCRATCH);
PT_OPERATOR(gru_backward, "pteron::gru_backward.out", "TTTTTttTBIMOOOOOO", "grad_out\0input\0hidden\0input_weight\0hidden_weight\0input_bias\0hidden_bias\0outputs\0reverse\0block\0output_mask\0grad_input\0grad_hidden\0grad_input_weight\0grad_hidden_weight\0grad_input_bias\0grad_hidden_bias", PT_OP_SCRATCH);
PT_OPERATOR(lstm_backward, "pteron::lstm_backward.out", "TtTTTTTttTTfBIMOOOOOOO", "grad_out\0grad_cells\0input\0hidden\0cell\0input_weight\0hidden_weight\0input_bias\0hidden_bias\0outputs\0cells\0cell_clip\0reverse\0block\0output_mask\0grad_input\0grad_hidden\0grad_input_weight\0grad_hidden_weight\0grad_input_bias\0grad_hidden_bias\0grad_cell", PT_OP_SCRATCH);
PT_OPERATOR(shift_in_inplace, "pteron::shift_in_", "OTIB", "self\0src\0dim\0at_start", 0);
PT_OPERATOR(cortex_m_dequantize_per_tensor, "cortex_m::dequantize_per_tensor.out", "TFIIIIO", "input\0scale\0zero_point\0quant_min\0quant_max\0dtype\0out", 0);
PT_OPERATOR(cortex_m_maximum, "cortex_m::maximum.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(cortex_m_minimum, "cortex_m::minimum.out", "TTO", "self\0other\0out", 0);
PT_OPERATOR(cortex_m_pad, "cortex_m::pad.out", "TNNIO", "input\0pre_pad\0post_pad\0pad_value\0out", 0);
PT_OPERATOR(cortex_m_quantize_per_tensor, "cortex_m::quantize_per_tensor.out", "TFIIIIO", "input\0scale\0zero_point\0quant_min\0quant_max\0dtype\0out", 0);
PT_OPERATOR(cortex_m_quantized_activation, "cortex_m::quantized_activation.out", "TTO", "input\0lut\0out", 0);
PT_OPERATOR(cortex_m_quantized_add, "cortex_m::quantized_add.out", "TIIITIIIIIIIIO", "self\0self_zero_point\0self_multiplier\0self_shift\0other\0other_zero_point\0other_multiplier\0other_shift\0output_zero_point\0output_multiplier\0output_shift\0activation_min\0activation_max\0out", 0);
PT_OPERATOR(cortex_m_quantized_avg_pool2d, "cortex_m::quantized_avg_pool2d.out", "TNNNBIIITO", "input\0kernel_size\0stride\0padding\0ceil_mode\0zero_point\0multiplier\0shift\0scratch\0out", 0);
PT_OPERATOR(cortex_m_quantized_avg_pool2d_nhwc, "cortex_m::quantized_avg_pool2d_nhwc.out", "TNNNBIIITO", "input\0kernel_size\0stride\0padding\0ceil_mode\0zero_point\0multiplier\0shift\0scratch\0out", 0);
PT_OPERATOR(cortex_m_quantized_batch_matmul, "cortex_m::quantized_batch_matmul.out", "TITIIIITO", "lhs\0lhs_zero_point\0rhs_transposed\0rhs_zero_point\0output_zero_point\0output_multiplier\0output_shift\0scratch\0out", PT_OP_SCRATCH);
PT_OPERATOR(cortex_m_quantized_conv2d, "cortex_m::quantized_conv2d.out", "TTtNNNIITTIITO", "input\0weight\0bias\0stride\0padding\0dilation\0input_offset\0output_offset\0requantize_multipliers\0requantize_shifts\0activation_min\0activation_max\0scratch\0out", PT_OP_SCRATCH);
PT_OPERATOR(cortex_m_quantized_conv2d_nhwc, "cortex_m::quantized_conv2d_nhwc.out", "TTtNNNIITTIITO", "input\0weight\0bias\0stride\0padding\0dilation\0input_offset\0output_offset\0requantize_multipliers\0requantize_shifts\0activation_min\0activation_max\0scratch\0out", PT_OP_SCRATCH);
PT_OPERATOR(cortex_m_quantized_depthwise_conv2d, "cortex_m::quantized_depthwise_conv2d.out", "TTtNNNIIITTIITO", "input\0weight\0bias\0stride\0padding\0dilation\0depth_multiplier\0input_offset\0output_offset\0requantize_multipliers\0requantize_shifts\0activation_min\0activation_max\0scratch\0out", PT_OP_SCRATCH);
PT_OPERATOR(cortex_m_quantized_depthwise_conv2d_nhwc, "cortex_m::quantized_depthwise_conv2d_nhwc.out", "TTtNNNIIITTIITO", "input\0weight\0bias\0stride\0padding\0dilation\0depth_multiplier\0input_offset\0output_offset\0requantize_multipliers\0requantize_shifts\0activation_min\0activation_max\0scratch\0out", PT_OP_SCRATCH);
PT_OPERATOR(cortex_m_quantized_div, "cortex_m::quantized_div.out", "TITIIFO", "self\0self_zero_point\0other\0other_zero_point\0output_zero_point\0output_scale\0out", 0);
PT_OPERATOR(cortex_m_quantized_linear, "cortex_m::quantized_linear.out", "TTttIIINNIIO", "input\0weights\0bias\0kernel_sum\0input_offset\0filter_offset\0output_offset\0requantize_multipliers\0requantize_shifts\0activation_max\0activation_min\0out", PT_OP_SCRATCH);
PT_OPERATOR(cortex_m_quantized_max_pool2d, "cortex_m::quantized_max_pool2d.out", "TNNNNBIIIIO", "input\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0input_zero_point\0output_zero_point\0activation_min\0activation_max\0out", 0);
PT_OPERATOR(cortex_m_quantized_max_pool2d_nhwc, "cortex_m::quantized_max_pool2d_nhwc.out", "TNNNNBIIIIO", "input\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0input_zero_point\0output_zero_point\0activation_min\0activation_max\0out", 0);
PT_OPERATOR(cortex_m_quantized_mul, "cortex_m::quantized_mul.out", "TITIIIIO", "self\0self_zero_point\0other\0other_zero_point\0output_zero_point\0output_multiplier\0output_shift\0out", 0);
PT_OPERATOR(cortex_m_quantized_transpose_conv2d, "cortex_m::quantized_transpose_conv2d.out", "TTtNNNNIITTIITTO", "input\0weight\0bias\0stride\0padding\0output_padding\0dilation\0input_offset\0output_offset\0requantize_multipliers\0requantize_shifts\0activation_min\0activation_max\0scratch\0output_scratch\0out", 0);
PT_OPERATOR(cortex_m_quantized_transpose_conv2d_nhwc, "cortex_m::quantized_transpose_conv2d_nhwc.out", "TTtNNNNIITTIITTO", "input\0weight\0bias\0stride\0padding\0output_padding\0dilation\0input_offset\0output_offset\0requantize_multipliers\0requantize_shifts\0activation_min\0activation_max\0scratch\0output_scratch\0out", 0);
PT_OPERATOR(cortex_m_softmax, "cortex_m::softmax.out", "TIIIIIIO", "input\0dim\0input_zero_point\0output_zero_point\0input_multiplier\0input_shift\0diff_min\0out", 0);
PT_OPERATOR(cortex_m_transpose, "cortex_m::transpose.out", "TNO", "input\0perm\0out", 0);
PT_OPERATOR(int8_attention, "pteron::int8_attention.out", "TtTtFNIINO", "query\0key\0value\0mask\0fill\0zero_points\0multiplier\0ratio\0output\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_avg_pool2d, "pteron::int8_avg_pool2d.out", "TNNNBBiIFNO", "input\0kernel_size\0stride\0padding\0ceil_mode\0count_include_pad\0divisor_override\0zero_point\0ratio\0output\0out", 0);
PT_OPERATOR(int8_norm, "pteron::int8_norm.out", "TTTBIINO", "input\0weight\0bias\0centered\0zero_point\0epsilon\0output\0out", 0);
PT_OPERATOR(int8_resize_bilinear, "pteron::int8_resize_bilinear.out", "TNBNIINNO", "input\0output_size\0align_corners\0steps\0zero_point\0multiplier\0output\0band\0out", 0);
PT_OPERATOR(int8_softmax, "pteron::int8_softmax.out", "TITFnO", "input\0dim\0powers\0inverse_scale\0output\0out", 0);
PT_OPERATOR(convolution, "aten::convolution.out", "TTtNNNBNIO", "input\0weight\0bias\0stride\0padding\0dilation\0transposed\0output_padding\0groups\0out", PT_OP_SCRATCH);
PT_OPERATOR(convolution_backward, "aten::convolution_backward.out", "TTTnNNNBNIMOOO", "grad_output\0input\0weight\0bias_sizes\0stride\0padding\0dilation\0transposed\0output_padding\0groups\0output_mask\0out0\0out1\0out2", PT_OP_SCRATCH);
PT_OPERATOR(int16_add, "pteron::int16_add.out", "TIIITIIIIIIIIO", "self\0self_zero_point\0self_multiplier\0self_shift\0other\0other_zero_point\0other_multiplier\0other_shift\0output_zero_point\0output_multiplier\0output_shift\0activation_min\0activation_max\0out", 0);
PT_OPERATOR(int16_avg_pool2d, "pteron::int16_avg_pool2d.out", "TNNNBBiIIINO", "input\0kernel_size\0stride\0padding\0ceil_mode\0count_include_pad\0divisor_override\0zero_point\0multiplier\0shift\0output\0out", 0);
PT_OPERATOR(int16_max_pool2d, "pteron::int16_max_pool2d.out", "TNNNNBIIO", "input\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0low\0high\0out", 0);
PT_OPERATOR(int16_mul, "pteron::int16_mul.out", "TITIBIINO", "self\0self_zero_point\0other\0other_zero_point\0quartered\0multiplier\0shift\0output\0out", 0);
PT_OPERATOR(int16_requantize, "pteron::int16_requantize.out", "TIIINO", "input\0zero_point\0multiplier\0shift\0output\0out", 0);
PT_OPERATOR(int16_softmax, "pteron::int16_softmax.out", "TIIITTO", "input\0dim\0multiplier\0shift\0powers\0reciprocals\0out", 0);
PT_OPERATOR(int16_table, "pteron::int16_table.out", "TTO", "input\0table\0out", 0);
PT_OPERATOR(int16_logistic, "pteron::int16_logistic.out", "TTIIBO", "input\0table\0multiplier\0shift\0is_tanh\0out", 0);
PT_OPERATOR(int16_matmul, "pteron::int16_matmul.out", "TTtIIIIBNO", "self\0other\0bias\0self_zero_point\0other_zero_point\0multiplier\0shift\0rounds_once\0output\0out", 0);
PT_OPERATOR(int32_requantize, "pteron::int32_requantize.out", "TIIIIO", "input\0zero_point\0multiplier\0shift\0output_zero_point\0out", 0);
PT_OPERATOR(quantize_by_division, "pteron::quantize_by_division.out", "TFIO", "input\0scale\0zero_point\0out", 0);
PT_OPERATOR(widening_softmax, "pteron::widening_softmax.out", "TIIIIO", "input\0dim\0input_multiplier\0input_shift\0diff_min\0out", 0);
PT_OPERATOR(int16_convolution, "pteron::int16_convolution.out", "TTTNINNNNIItNO", "input\0weight\0scaling\0output\0layout\0kernel_size\0stride\0padding\0dilation\0fill\0groups\0residual\0addition\0out", PT_OP_SCRATCH);
PT_OPERATOR(int16_depthwise, "pteron::int16_depthwise.out", "TTTNNNNNIO", "input\0weight\0scaling\0output\0kernel_size\0stride\0padding\0dilation\0fill\0out", PT_OP_SCRATCH);
PT_OPERATOR(int16_linear, "pteron::int16_linear.out", "TTTNIItNO", "input\0weight\0scaling\0output\0layout\0dim\0residual\0addition\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_convolution, "pteron::int8_convolution.out", "TTTNINNNNIItNO", "input\0weight\0scaling\0output\0layout\0kernel_size\0stride\0padding\0dilation\0fill\0groups\0residual\0addition\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_depthwise, "pteron::int8_depthwise.out", "TTTNNNNNIO", "input\0weight\0scaling\0output\0kernel_size\0stride\0padding\0dilation\0fill\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_linear, "pteron::int8_linear.out", "TTTNIItNO", "input\0weight\0scaling\0output\0layout\0dim\0residual\0addition\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_matmul, "pteron::int8_matmul.out", "TTBIIIINO", "self\0other\0transposed\0self_zero_point\0other_zero_point\0multiplier\0shift\0output\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_add_bias, "pteron::int8_add_bias.out", "TTFIO", "scaling\0bias\0output_scale\0most\0out", 0);
PT_OPERATOR(int8_bias_backward, "pteron::int8_bias_backward.out", "TIO", "grad_output\0dim\0out", 0);
PT_OPERATOR(int8_convolution_backward, "pteron::int8_convolution_backward.out", "TTTFNINNNNIO", "grad_output\0weight\0scaling\0scale\0input_size\0layout\0kernel_size\0stride\0padding\0dilation\0groups\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_depthwise_backward, "pteron::int8_depthwise_backward.out", "TTTFNNNNNO", "grad_output\0weight\0scaling\0scale\0input_size\0kernel_size\0stride\0padding\0dilation\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_linear_backward, "pteron::int8_linear_backward.out", "TTTFNIIO", "grad_output\0weight\0scaling\0scale\0input_size\0layout\0dim\0out", PT_OP_SCRATCH);
PT_OPERATOR(int8_pack_weights, "pteron::int8_pack_weights.out", "TTTFIIIOO", "trained\0weight\0scaling\0scale\0layout\0groups\0offset\0new_weight\0new_scaling", 0);
PT_OPERATOR(int8_saturation_mask, "pteron::int8_saturation_mask.out", "TIIO", "self\0low\0high\0out", 0);
PT_OPERATOR(apply_gradient_inplace, "pteron::apply_gradient_", "OTII", "weight\0gradient\0index\0offset", 0);
PT_OPERATOR(cross_entropy_backward, "pteron::cross_entropy_backward.out", "TTTIBO", "grad_output\0probabilities\0target\0ignore_index\0mean\0out", 0);
PT_OPERATOR(gelu_backward, "pteron::gelu_backward.out", "TTO", "grad_output\0self\0out", 0);
PT_OPERATOR(gelu_tanh_backward, "pteron::gelu_tanh_backward.out", "TTO", "grad_output\0self\0out", 0);
PT_OPERATOR(masked_gradient, "pteron::masked_gradient.out", "TTO", "grad_output\0mask\0out", 0);
PT_OPERATOR(max_pool_winners, "pteron::max_pool_winners.out", "TNNNNBBOO", "self\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0relu\0out\0winners", 0);
PT_OPERATOR(max_pool_winners_backward, "pteron::max_pool_winners_backward.out", "TTNNNNNBO", "grad_output\0winners\0input_size\0kernel_size\0stride\0padding\0dilation\0ceil_mode\0out", 0);
PT_OPERATOR(nll_loss, "pteron::nll_loss.out", "TTIBO", "self\0target\0ignore_index\0mean\0out", 0);
PT_OPERATOR(saturation_mask, "pteron::saturation_mask.out", "TFFO", "self\0low\0high\0out", 0);
PT_OPERATOR(sigmoid_backward, "pteron::sigmoid_backward.out", "TTO", "grad_output\0output\0out", 0);
PT_OPERATOR(silu_backward, "pteron::silu_backward.out", "TTO", "grad_output\0self\0out", 0);
PT_OPERATOR(tanh_backward, "pteron::tanh_backward.out", "TTO", "grad_output\0output\0out", 0);

static const pt_operator *const entries[] = {
    &pt_operator_local_scalar_dense,
    &pt_operator_sym_numel,
    &pt_operator_sym_size_int,
    &pt_operator_prim_add_scalar,
    &pt_operator_prim_ceil_scalar,
    &pt_operator_prim_eq_scalar,
    &pt_operator_prim_et_copy_index_tensor,
    &pt_operator_prim_et_view,
    &pt_operator_prim_floordiv_scalar,
    &pt_operator_prim_floordiv_int,
    &pt_operator_prim_ge_scalar,
    &pt_operator_prim_gt_scalar,
    &pt_operator_prim_le_scalar,
    &pt_operator_prim_lt_scalar,
    &pt_operator_prim_mod_scalar,
    &pt_operator_prim_mod_int,
    &pt_operator_prim_mul_scalar,
    &pt_operator_prim_neg_scalar,
    &pt_operator_prim_round_scalar,
    &pt_operator_prim_sub_scalar,
    &pt_operator_prim_sym_float_scalar,
    &pt_operator_prim_sym_int_scalar,
    &pt_operator_prim_sym_ite_scalar,
    &pt_operator_prim_sym_max_scalar,
    &pt_operator_prim_sym_min_scalar,
    &pt_operator_prim_sym_not_scalar,
    &pt_operator_prim_truediv_scalar,
    &pt_operator_prim_trunc_scalar,
    &pt_operator_to_copy,
    &pt_operator_alias_copy,
    &pt_operator_clone,
    &pt_operator_copy,
    &pt_operator_copy_inplace,
    &pt_operator_detach_copy,
    &pt_operator_lift_fresh_copy,
    &pt_operator_clone_dim_order,
    &pt_operator_to_dim_order_copy,
    &pt_operator_d2h_copy,
    &pt_operator_h2d_copy,
    &pt_operator_arange,
    &pt_operator_arange_start,
    &pt_operator_empty,
    &pt_operator_empty_permuted,
    &pt_operator_fft_fftfreq,
    &pt_operator_fft_rfftfreq,
    &pt_operator_fill_scalar,
    &pt_operator_fill_tensor,
    &pt_operator_full,
    &pt_operator_full_like,
    &pt_operator_ones,
    &pt_operator_scalar_tensor,
    &pt_operator_tril_indices,
    &pt_operator_triu_indices,
    &pt_operator_zeros,
    &pt_operator_empty_dim_order,
    &pt_operator_native_dropout,
    &pt_operator_rand,
    &pt_operator_randn,
    &pt_operator_randperm,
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
    &pt_operator_frexp_tensor,
    &pt_operator_isinf,
    &pt_operator_isnan,
    &pt_operator_lgamma,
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
    &pt_operator_ldexp,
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
    &pt_operator_allclose,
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
    &pt_operator_add_backward,
    &pt_operator_addcdiv_backward,
    &pt_operator_addcmul_backward,
    &pt_operator_copy_backward,
    &pt_operator_mul_backward,
    &pt_operator_where_backward,
    &pt_operator_as_strided_copy,
    &pt_operator_diagonal_copy,
    &pt_operator_expand_copy,
    &pt_operator_narrow_copy,
    &pt_operator_permute_copy,
    &pt_operator_select_copy_int,
    &pt_operator_slice_copy_tensor,
    &pt_operator_squeeze_copy_dim,
    &pt_operator_squeeze_copy_dims,
    &pt_operator_t_copy,
    &pt_operator_transpose_copy_int,
    &pt_operator_unfold_copy,
    &pt_operator_unsqueeze_copy,
    &pt_operator_view_copy_dtype,
    &pt_operator_view_copy,
    &pt_operator_cat,
    &pt_operator_diagonal_scatter,
    &pt_operator_flip,
    &pt_operator_pixel_shuffle,
    &pt_operator_pixel_unshuffle,
    &pt_operator_repeat,
    &pt_operator_roll,
    &pt_operator_select_scatter,
    &pt_operator_slice_scatter,
    &pt_operator_split_copy_tensor,
    &pt_operator_split_with_sizes_copy,
    &pt_operator_stack,
    &pt_operator_tril,
    &pt_operator_unbind_copy_int,
    &pt_operator_constant_pad_nd,
    &pt_operator_reflection_pad1d,
    &pt_operator_reflection_pad2d,
    &pt_operator_reflection_pad3d,
    &pt_operator_replication_pad1d,
    &pt_operator_replication_pad2d,
    &pt_operator_replication_pad3d,
    &pt_operator_gather,
    &pt_operator_index_tensor,
    &pt_operator_index_put,
    &pt_operator_index_put_inplace,
    &pt_operator_index_reduce,
    &pt_operator_index_select,
    &pt_operator_masked_scatter,
    &pt_operator_masked_select,
    &pt_operator_nonzero,
    &pt_operator_nonzero_static,
    &pt_operator_put,
    &pt_operator_repeat_interleave_tensor,
    &pt_operator_scatter_reduce,
    &pt_operator_scatter_src,
    &pt_operator_scatter_value,
    &pt_operator_scatter_value_reduce,
    &pt_operator_scatter_add,
    &pt_operator_scatter_reduce_two,
    &pt_operator_embedding_bag_forward_only,
    &pt_operator_embedding,
    &pt_operator_embedding_dense_backward,
    &pt_operator_amax,
    &pt_operator_amin,
    &pt_operator_any_all,
    &pt_operator_any_dims,
    &pt_operator_any,
    &pt_operator_argmax,
    &pt_operator_argmin,
    &pt_operator_max_dim_max,
    &pt_operator_max_unary,
    &pt_operator_mean_dtype,
    &pt_operator_mean,
    &pt_operator_min_dim_min,
    &pt_operator_min_unary,
    &pt_operator_prod_int,
    &pt_operator_prod,
    &pt_operator_sum_intlist,
    &pt_operator_var_correction,
    &pt_operator_var,
    &pt_operator_var_mean_correction,
    &pt_operator_cummax,
    &pt_operator_cummin,
    &pt_operator_cumprod,
    &pt_operator_cumsum,
    &pt_operator_logcumsumexp,
    &pt_operator_bucketize_tensor,
    &pt_operator_histc,
    &pt_operator_kthvalue_values,
    &pt_operator_median_dim_values,
    &pt_operator_nanmedian_dim_values,
    &pt_operator_nanmedian,
    &pt_operator_searchsorted_tensor,
    &pt_operator_sort_values,
    &pt_operator_sort_values_stable,
    &pt_operator_topk_values,
    &pt_operator_cdist_forward,
    &pt_operator_pdist_forward,
    &pt_operator_dist,
    &pt_operator_fft_c2c,
    &pt_operator_fft_c2r,
    &pt_operator_fft_r2c,
    &pt_operator_log_softmax,
    &pt_operator_softmax,
    &pt_operator_native_batch_norm_legit_no_stats,
    &pt_operator_native_batch_norm_legit,
    &pt_operator_native_batch_norm_legit_no_training,
    &pt_operator_native_batch_norm,
    &pt_operator_native_batch_norm_backward,
    &pt_operator_native_group_norm,
    &pt_operator_native_group_norm_backward,
    &pt_operator_native_layer_norm,
    &pt_operator_native_layer_norm_backward,
    &pt_operator_adaptive_avg_pool2d,
    &pt_operator_adaptive_avg_pool2d_backward,
    &pt_operator_adaptive_avg_pool3d,
    &pt_operator_adaptive_max_pool2d,
    &pt_operator_adaptive_max_pool3d,
    &pt_operator_avg_pool2d,
    &pt_operator_avg_pool2d_backward,
    &pt_operator_avg_pool3d,
    &pt_operator_col2im,
    &pt_operator_max_pool2d_with_indices,
    &pt_operator_max_pool2d_with_indices_backward,
    &pt_operator_max_pool3d_with_indices,
    &pt_operator_upsample_bilinear2d_aa,
    &pt_operator_grid_sampler_2d,
    &pt_operator_grid_sampler_3d,
    &pt_operator_upsample_bilinear2d_vec,
    &pt_operator_upsample_nearest2d_vec,
    &pt_operator_addbmm,
    &pt_operator_addmm,
    &pt_operator_addmv,
    &pt_operator_bmm,
    &pt_operator_linear,
    &pt_operator_mm,
    &pt_operator_quantized_add,
    &pt_operator_quantized_choose_qparams_tensor,
    &pt_operator_quantized_choose_qparams_per_token_asymmetric,
    &pt_operator_quantized_dequantize_per_channel,
    &pt_operator_quantized_dequantize_per_tensor_tensor,
    &pt_operator_quantized_dequantize_per_tensor,
    &pt_operator_quantized_dequantize_per_token,
    &pt_operator_quantized_quantize_per_channel,
    &pt_operator_quantized_quantize_per_tensor_tensor,
    &pt_operator_quantized_quantize_per_tensor,
    &pt_operator_quantized_quantize_per_token,
    &pt_operator_dynamic_linear,
    &pt_operator_packed_linear,
    &pt_operator_quantized_embedding_2bit_dtype,
    &pt_operator_quantized_embedding_2bit,
    &pt_operator_quantized_embedding_4bit_dtype,
    &pt_operator_quantized_embedding_4bit,
    &pt_operator_quantized_embedding_byte_dtype,
    &pt_operator_quantized_embedding_byte,
    &pt_operator_quantized_mixed_linear,
    &pt_operator_quantized_mixed_mm,
    &pt_operator_banded_convolution,
    &pt_operator_chained_convolution,
    &pt_operator_fused_avg_pool,
    &pt_operator_fused_convolution,
    &pt_operator_fused_linear,
    &pt_operator_fused_max_pool,
    &pt_operator_half_convolution,
    &pt_operator_half_linear,
    &pt_operator_sparse_linear,
    &pt_operator_transposed_convolution,
    &pt_operator_winograd_activated,
    &pt_operator_winograd_convolution,
    &pt_operator_fused_elementwise,
    &pt_operator_attention,
    &pt_operator_cached_attention,
    &pt_operator_layer_norm,
    &pt_operator_rms_norm,
    &pt_operator_rotary,
    &pt_operator_custom_quantized_sdpa,
    &pt_operator_custom_sdpa,
    &pt_operator_fast_hadamard_transform,
    &pt_operator_sdpa_with_kv_cache,
    &pt_operator_update_cache,
    &pt_operator_update_cache_with_indices,
    &pt_operator_gru,
    &pt_operator_int8_gru,
    &pt_operator_int8_lstm,
    &pt_operator_lstm,
    &pt_operator_tflite_lstm,
    &pt_operator_gru_backward,
    &pt_operator_lstm_backward,
    &pt_operator_shift_in_inplace,
    &pt_operator_cortex_m_dequantize_per_tensor,
    &pt_operator_cortex_m_maximum,
    &pt_operator_cortex_m_minimum,
    &pt_operator_cortex_m_pad,
    &pt_operator_cortex_m_quantize_per_tensor,
    &pt_operator_cortex_m_quantized_activation,
    &pt_operator_cortex_m_quantized_add,
    &pt_operator_cortex_m_quantized_avg_pool2d,
    &pt_operator_cortex_m_quantized_avg_pool2d_nhwc,
    &pt_operator_cortex_m_quantized_batch_matmul,
    &pt_operator_cortex_m_quantized_conv2d,
    &pt_operator_cortex_m_quantized_conv2d_nhwc,
    &pt_operator_cortex_m_quantized_depthwise_conv2d,
    &pt_operator_cortex_m_quantized_depthwise_conv2d_nhwc,
    &pt_operator_cortex_m_quantized_div,
    &pt_operator_cortex_m_quantized_linear,
    &pt_operator_cortex_m_quantized_max_pool2d,
    &pt_operator_cortex_m_quantized_max_pool2d_nhwc,
    &pt_operator_cortex_m_quantized_mul,
    &pt_operator_cortex_m_quantized_transpose_conv2d,
    &pt_operator_cortex_m_quantized_transpose_conv2d_nhwc,
    &pt_operator_cortex_m_softmax,
    &pt_operator_cortex_m_transpose,
    &pt_operator_int8_attention,
    &pt_operator_int8_avg_pool2d,
    &pt_operator_int8_norm,
    &pt_operator_int8_resize_bilinear,
    &pt_operator_int8_softmax,
    &pt_operator_convolution,
    &pt_operator_convolution_backward,
    &pt_operator_int16_add,
    &pt_operator_int16_avg_pool2d,
    &pt_operator_int16_max_pool2d,
    &pt_operator_int16_mul,
    &pt_operator_int16_requantize,
    &pt_operator_int16_softmax,
    &pt_operator_int16_table,
    &pt_operator_int16_logistic,
    &pt_operator_int16_matmul,
    &pt_operator_int32_requantize,
    &pt_operator_quantize_by_division,
    &pt_operator_widening_softmax,
    &pt_operator_int16_convolution,
    &pt_operator_int16_depthwise,
    &pt_operator_int16_linear,
    &pt_operator_int8_convolution,
    &pt_operator_int8_depthwise,
    &pt_operator_int8_linear,
    &pt_operator_int8_matmul,
    &pt_operator_int8_add_bias,
    &pt_operator_int8_bias_backward,
    &pt_operator_int8_convolution_backward,
    &pt_operator_int8_depthwise_backward,
    &pt_operator_int8_linear_backward,
    &pt_operator_int8_pack_weights,
    &pt_operator_int8_saturation_mask,
    &pt_operator_apply_gradient_inplace,
    &pt_operator_cross_entropy_backward,
    &pt_operator_gelu_backward,
    &pt_operator_gelu_tanh_backward,
    &pt_operator_masked_gradient,
    &pt_operator_max_pool_winners,
    &pt_operator_max_pool_winners_backward,
    &pt_operator_nll_loss,
    &pt_operator_saturation_mask,
    &pt_operator_sigmoid_backward,
    &pt_operator_silu_backward,
    &pt_operator_tanh_backward,
};

const pt_operator_table pt_all_operators = {entries, sizeof entries / sizeof *entries, NULL};
