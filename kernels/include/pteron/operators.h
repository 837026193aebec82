/* Written by schema/generate.py. Do not edit. */

#ifndef PTERON_OPERATORS_H
#define PTERON_OPERATORS_H

#include "pteron/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every operator here. Naming it links them all. */
extern const pt_operator_table pt_all_operators;

/* aten::_local_scalar_dense */
typedef struct pt_local_scalar_dense_args {
    const pt_tensor *self;
    pt_scalar *out;
} pt_local_scalar_dense_args;
void pt_op_local_scalar_dense(pt_context *ctx, const pt_local_scalar_dense_args *a);
extern const pt_operator pt_operator_local_scalar_dense;

/* aten::sym_numel */
typedef struct pt_sym_numel_args {
    const pt_tensor *self;
    pt_scalar *out;
} pt_sym_numel_args;
void pt_op_sym_numel(pt_context *ctx, const pt_sym_numel_args *a);
extern const pt_operator pt_operator_sym_numel;

/* aten::sym_size.int */
typedef struct pt_sym_size_int_args {
    const pt_tensor *self;
    int64_t dim;
    pt_scalar *out;
} pt_sym_size_int_args;
void pt_op_sym_size_int(pt_context *ctx, const pt_sym_size_int_args *a);
extern const pt_operator pt_operator_sym_size_int;

/* executorch_prim::add.Scalar */
typedef struct pt_prim_add_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_add_scalar_args;
void pt_op_prim_add_scalar(pt_context *ctx, const pt_prim_add_scalar_args *a);
extern const pt_operator pt_operator_prim_add_scalar;

/* executorch_prim::ceil.Scalar */
typedef struct pt_prim_ceil_scalar_args {
    pt_scalar a;
    pt_scalar *out;
} pt_prim_ceil_scalar_args;
void pt_op_prim_ceil_scalar(pt_context *ctx, const pt_prim_ceil_scalar_args *a);
extern const pt_operator pt_operator_prim_ceil_scalar;

/* executorch_prim::eq.Scalar */
typedef struct pt_prim_eq_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_eq_scalar_args;
void pt_op_prim_eq_scalar(pt_context *ctx, const pt_prim_eq_scalar_args *a);
extern const pt_operator pt_operator_prim_eq_scalar;

/* executorch_prim::et_copy_index.tensor */
typedef struct pt_prim_et_copy_index_tensor_args {
    pt_tensor *self;
    const pt_tensor *item;
    int64_t index;
} pt_prim_et_copy_index_tensor_args;
void pt_op_prim_et_copy_index_tensor(pt_context *ctx, const pt_prim_et_copy_index_tensor_args *a);
extern const pt_operator pt_operator_prim_et_copy_index_tensor;

/* executorch_prim::et_view.default */
typedef struct pt_prim_et_view_args {
    const pt_tensor *self;
    pt_ints size;
    pt_tensor *out;
} pt_prim_et_view_args;
void pt_op_prim_et_view(pt_context *ctx, const pt_prim_et_view_args *a);
extern const pt_operator pt_operator_prim_et_view;

/* executorch_prim::floordiv.Scalar */
typedef struct pt_prim_floordiv_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_floordiv_scalar_args;
void pt_op_prim_floordiv_scalar(pt_context *ctx, const pt_prim_floordiv_scalar_args *a);
extern const pt_operator pt_operator_prim_floordiv_scalar;

/* executorch_prim::floordiv.int */
typedef struct pt_prim_floordiv_int_args {
    int64_t a;
    int64_t b;
    pt_scalar *out;
} pt_prim_floordiv_int_args;
void pt_op_prim_floordiv_int(pt_context *ctx, const pt_prim_floordiv_int_args *a);
extern const pt_operator pt_operator_prim_floordiv_int;

/* executorch_prim::ge.Scalar */
typedef struct pt_prim_ge_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_ge_scalar_args;
void pt_op_prim_ge_scalar(pt_context *ctx, const pt_prim_ge_scalar_args *a);
extern const pt_operator pt_operator_prim_ge_scalar;

/* executorch_prim::gt.Scalar */
typedef struct pt_prim_gt_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_gt_scalar_args;
void pt_op_prim_gt_scalar(pt_context *ctx, const pt_prim_gt_scalar_args *a);
extern const pt_operator pt_operator_prim_gt_scalar;

/* executorch_prim::le.Scalar */
typedef struct pt_prim_le_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_le_scalar_args;
void pt_op_prim_le_scalar(pt_context *ctx, const pt_prim_le_scalar_args *a);
extern const pt_operator pt_operator_prim_le_scalar;

/* executorch_prim::lt.Scalar */
typedef struct pt_prim_lt_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_lt_scalar_args;
void pt_op_prim_lt_scalar(pt_context *ctx, const pt_prim_lt_scalar_args *a);
extern const pt_operator pt_operator_prim_lt_scalar;

/* executorch_prim::mod.Scalar */
typedef struct pt_prim_mod_scalar_args {
    int64_t a;
    int64_t b;
    pt_scalar *out;
} pt_prim_mod_scalar_args;
void pt_op_prim_mod_scalar(pt_context *ctx, const pt_prim_mod_scalar_args *a);
extern const pt_operator pt_operator_prim_mod_scalar;

/* executorch_prim::mod.int */
typedef struct pt_prim_mod_int_args {
    int64_t a;
    int64_t b;
    pt_scalar *out;
} pt_prim_mod_int_args;
void pt_op_prim_mod_int(pt_context *ctx, const pt_prim_mod_int_args *a);
extern const pt_operator pt_operator_prim_mod_int;

/* executorch_prim::mul.Scalar */
typedef struct pt_prim_mul_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_mul_scalar_args;
void pt_op_prim_mul_scalar(pt_context *ctx, const pt_prim_mul_scalar_args *a);
extern const pt_operator pt_operator_prim_mul_scalar;

/* executorch_prim::neg.Scalar */
typedef struct pt_prim_neg_scalar_args {
    pt_scalar a;
    pt_scalar *out;
} pt_prim_neg_scalar_args;
void pt_op_prim_neg_scalar(pt_context *ctx, const pt_prim_neg_scalar_args *a);
extern const pt_operator pt_operator_prim_neg_scalar;

/* executorch_prim::round.Scalar */
typedef struct pt_prim_round_scalar_args {
    pt_scalar a;
    pt_scalar *out;
} pt_prim_round_scalar_args;
void pt_op_prim_round_scalar(pt_context *ctx, const pt_prim_round_scalar_args *a);
extern const pt_operator pt_operator_prim_round_scalar;

/* executorch_prim::sub.Scalar */
typedef struct pt_prim_sub_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_sub_scalar_args;
void pt_op_prim_sub_scalar(pt_context *ctx, const pt_prim_sub_scalar_args *a);
extern const pt_operator pt_operator_prim_sub_scalar;

/* executorch_prim::sym_float.Scalar */
typedef struct pt_prim_sym_float_scalar_args {
    pt_scalar a;
    pt_scalar *out;
} pt_prim_sym_float_scalar_args;
void pt_op_prim_sym_float_scalar(pt_context *ctx, const pt_prim_sym_float_scalar_args *a);
extern const pt_operator pt_operator_prim_sym_float_scalar;

/* executorch_prim::sym_int.Scalar */
typedef struct pt_prim_sym_int_scalar_args {
    pt_scalar a;
    pt_scalar *out;
} pt_prim_sym_int_scalar_args;
void pt_op_prim_sym_int_scalar(pt_context *ctx, const pt_prim_sym_int_scalar_args *a);
extern const pt_operator pt_operator_prim_sym_int_scalar;

/* executorch_prim::sym_ite.Scalar */
typedef struct pt_prim_sym_ite_scalar_args {
    pt_scalar b;
    pt_scalar t;
    pt_scalar f;
    pt_scalar *out;
} pt_prim_sym_ite_scalar_args;
void pt_op_prim_sym_ite_scalar(pt_context *ctx, const pt_prim_sym_ite_scalar_args *a);
extern const pt_operator pt_operator_prim_sym_ite_scalar;

/* executorch_prim::sym_max.Scalar */
typedef struct pt_prim_sym_max_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_sym_max_scalar_args;
void pt_op_prim_sym_max_scalar(pt_context *ctx, const pt_prim_sym_max_scalar_args *a);
extern const pt_operator pt_operator_prim_sym_max_scalar;

/* executorch_prim::sym_min.Scalar */
typedef struct pt_prim_sym_min_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_sym_min_scalar_args;
void pt_op_prim_sym_min_scalar(pt_context *ctx, const pt_prim_sym_min_scalar_args *a);
extern const pt_operator pt_operator_prim_sym_min_scalar;

/* executorch_prim::sym_not.Scalar */
typedef struct pt_prim_sym_not_scalar_args {
    pt_scalar a;
    pt_scalar *out;
} pt_prim_sym_not_scalar_args;
void pt_op_prim_sym_not_scalar(pt_context *ctx, const pt_prim_sym_not_scalar_args *a);
extern const pt_operator pt_operator_prim_sym_not_scalar;

/* executorch_prim::truediv.Scalar */
typedef struct pt_prim_truediv_scalar_args {
    pt_scalar a;
    pt_scalar b;
    pt_scalar *out;
} pt_prim_truediv_scalar_args;
void pt_op_prim_truediv_scalar(pt_context *ctx, const pt_prim_truediv_scalar_args *a);
extern const pt_operator pt_operator_prim_truediv_scalar;

/* executorch_prim::trunc.Scalar */
typedef struct pt_prim_trunc_scalar_args {
    pt_scalar a;
    pt_scalar *out;
} pt_prim_trunc_scalar_args;
void pt_op_prim_trunc_scalar(pt_context *ctx, const pt_prim_trunc_scalar_args *a);
extern const pt_operator pt_operator_prim_trunc_scalar;

/* aten::_to_copy.out */
typedef struct pt_to_copy_args {
    const pt_tensor *self;
    bool non_blocking;
    pt_scalar memory_format;
    pt_tensor *out;
} pt_to_copy_args;
void pt_op_to_copy(pt_context *ctx, const pt_to_copy_args *a);
extern const pt_operator pt_operator_to_copy;

/* aten::alias_copy.out */
typedef struct pt_alias_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_alias_copy_args;
void pt_op_alias_copy(pt_context *ctx, const pt_alias_copy_args *a);
extern const pt_operator pt_operator_alias_copy;

/* aten::clone.out */
typedef struct pt_clone_args {
    const pt_tensor *self;
    pt_scalar memory_format;
    pt_tensor *out;
} pt_clone_args;
void pt_op_clone(pt_context *ctx, const pt_clone_args *a);
extern const pt_operator pt_operator_clone;

/* aten::copy.out */
typedef struct pt_copy_args {
    const pt_tensor *self;
    const pt_tensor *src;
    bool non_blocking;
    pt_tensor *out;
} pt_copy_args;
void pt_op_copy(pt_context *ctx, const pt_copy_args *a);
extern const pt_operator pt_operator_copy;

/* aten::copy_ */
typedef struct pt_copy_inplace_args {
    pt_tensor *self;
    const pt_tensor *src;
    bool non_blocking;
} pt_copy_inplace_args;
void pt_op_copy_inplace(pt_context *ctx, const pt_copy_inplace_args *a);
extern const pt_operator pt_operator_copy_inplace;

/* aten::detach_copy.out */
typedef struct pt_detach_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_detach_copy_args;
void pt_op_detach_copy(pt_context *ctx, const pt_detach_copy_args *a);
extern const pt_operator pt_operator_detach_copy;

/* aten::lift_fresh_copy.out */
typedef struct pt_lift_fresh_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_lift_fresh_copy_args;
void pt_op_lift_fresh_copy(pt_context *ctx, const pt_lift_fresh_copy_args *a);
extern const pt_operator pt_operator_lift_fresh_copy;

/* dim_order_ops::_clone_dim_order.out */
typedef struct pt_clone_dim_order_args {
    const pt_tensor *self;
    bool non_blocking;
    pt_ints dim_order;
    pt_tensor *out;
} pt_clone_dim_order_args;
void pt_op_clone_dim_order(pt_context *ctx, const pt_clone_dim_order_args *a);
extern const pt_operator pt_operator_clone_dim_order;

/* dim_order_ops::_to_dim_order_copy.out */
typedef struct pt_to_dim_order_copy_args {
    const pt_tensor *self;
    bool non_blocking;
    pt_ints dim_order;
    pt_tensor *out;
} pt_to_dim_order_copy_args;
void pt_op_to_dim_order_copy(pt_context *ctx, const pt_to_dim_order_copy_args *a);
extern const pt_operator pt_operator_to_dim_order_copy;

/* et_copy::_d2h_copy.out */
typedef struct pt_d2h_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_d2h_copy_args;
void pt_op_d2h_copy(pt_context *ctx, const pt_d2h_copy_args *a);
extern const pt_operator pt_operator_d2h_copy;

/* et_copy::_h2d_copy.out */
typedef struct pt_h2d_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_h2d_copy_args;
void pt_op_h2d_copy(pt_context *ctx, const pt_h2d_copy_args *a);
extern const pt_operator pt_operator_h2d_copy;

/* aten::arange.out */
typedef struct pt_arange_args {
    pt_scalar end;
    pt_tensor *out;
} pt_arange_args;
void pt_op_arange(pt_context *ctx, const pt_arange_args *a);
extern const pt_operator pt_operator_arange;

/* aten::arange.start_out */
typedef struct pt_arange_start_args {
    pt_scalar start;
    pt_scalar end;
    pt_scalar step;
    pt_tensor *out;
} pt_arange_start_args;
void pt_op_arange_start(pt_context *ctx, const pt_arange_start_args *a);
extern const pt_operator pt_operator_arange_start;

/* aten::empty.out */
typedef struct pt_empty_args {
    pt_ints size;
    pt_scalar memory_format;
    pt_tensor *out;
} pt_empty_args;
void pt_op_empty(pt_context *ctx, const pt_empty_args *a);
extern const pt_operator pt_operator_empty;

/* aten::empty_permuted.out */
typedef struct pt_empty_permuted_args {
    pt_ints size;
    pt_ints physical_layout;
    pt_tensor *out;
} pt_empty_permuted_args;
void pt_op_empty_permuted(pt_context *ctx, const pt_empty_permuted_args *a);
extern const pt_operator pt_operator_empty_permuted;

/* aten::fft_fftfreq.out */
typedef struct pt_fft_fftfreq_args {
    int64_t n;
    double d;
    pt_tensor *out;
} pt_fft_fftfreq_args;
void pt_op_fft_fftfreq(pt_context *ctx, const pt_fft_fftfreq_args *a);
extern const pt_operator pt_operator_fft_fftfreq;

/* aten::fft_rfftfreq.out */
typedef struct pt_fft_rfftfreq_args {
    int64_t n;
    double d;
    pt_tensor *out;
} pt_fft_rfftfreq_args;
void pt_op_fft_rfftfreq(pt_context *ctx, const pt_fft_rfftfreq_args *a);
extern const pt_operator pt_operator_fft_rfftfreq;

/* aten::fill.Scalar_out */
typedef struct pt_fill_scalar_args {
    const pt_tensor *self;
    pt_scalar value;
    pt_tensor *out;
} pt_fill_scalar_args;
void pt_op_fill_scalar(pt_context *ctx, const pt_fill_scalar_args *a);
extern const pt_operator pt_operator_fill_scalar;

/* aten::fill.Tensor_out */
typedef struct pt_fill_tensor_args {
    const pt_tensor *self;
    const pt_tensor *value;
    pt_tensor *out;
} pt_fill_tensor_args;
void pt_op_fill_tensor(pt_context *ctx, const pt_fill_tensor_args *a);
extern const pt_operator pt_operator_fill_tensor;

/* aten::full.out */
typedef struct pt_full_args {
    pt_ints size;
    pt_scalar fill_value;
    pt_tensor *out;
} pt_full_args;
void pt_op_full(pt_context *ctx, const pt_full_args *a);
extern const pt_operator pt_operator_full;

/* aten::full_like.out */
typedef struct pt_full_like_args {
    const pt_tensor *self;
    pt_scalar fill_value;
    pt_scalar memory_format;
    pt_tensor *out;
} pt_full_like_args;
void pt_op_full_like(pt_context *ctx, const pt_full_like_args *a);
extern const pt_operator pt_operator_full_like;

/* aten::ones.out */
typedef struct pt_ones_args {
    pt_ints size;
    pt_tensor *out;
} pt_ones_args;
void pt_op_ones(pt_context *ctx, const pt_ones_args *a);
extern const pt_operator pt_operator_ones;

/* aten::scalar_tensor.out */
typedef struct pt_scalar_tensor_args {
    pt_scalar s;
    pt_tensor *out;
} pt_scalar_tensor_args;
void pt_op_scalar_tensor(pt_context *ctx, const pt_scalar_tensor_args *a);
extern const pt_operator pt_operator_scalar_tensor;

/* aten::tril_indices.out */
typedef struct pt_tril_indices_args {
    int64_t row;
    int64_t col;
    int64_t offset;
    pt_tensor *out;
} pt_tril_indices_args;
void pt_op_tril_indices(pt_context *ctx, const pt_tril_indices_args *a);
extern const pt_operator pt_operator_tril_indices;

/* aten::triu_indices.out */
typedef struct pt_triu_indices_args {
    int64_t row;
    int64_t col;
    int64_t offset;
    pt_tensor *out;
} pt_triu_indices_args;
void pt_op_triu_indices(pt_context *ctx, const pt_triu_indices_args *a);
extern const pt_operator pt_operator_triu_indices;

/* aten::zeros.out */
typedef struct pt_zeros_args {
    pt_ints size;
    pt_tensor *out;
} pt_zeros_args;
void pt_op_zeros(pt_context *ctx, const pt_zeros_args *a);
extern const pt_operator pt_operator_zeros;

/* dim_order_ops::_empty_dim_order.out */
typedef struct pt_empty_dim_order_args {
    pt_ints size;
    pt_ints dim_order;
    pt_tensor *out;
} pt_empty_dim_order_args;
void pt_op_empty_dim_order(pt_context *ctx, const pt_empty_dim_order_args *a);
extern const pt_operator pt_operator_empty_dim_order;

/* aten::native_dropout.out */
typedef struct pt_native_dropout_args {
    const pt_tensor *input;
    double p;
    pt_scalar train;
    pt_tensor *out0;
    pt_tensor *out1;
} pt_native_dropout_args;
void pt_op_native_dropout(pt_context *ctx, const pt_native_dropout_args *a);
extern const pt_operator pt_operator_native_dropout;

/* aten::rand.out */
typedef struct pt_rand_args {
    pt_ints size;
    pt_tensor *out;
} pt_rand_args;
void pt_op_rand(pt_context *ctx, const pt_rand_args *a);
extern const pt_operator pt_operator_rand;

/* aten::randn.out */
typedef struct pt_randn_args {
    pt_ints size;
    pt_tensor *out;
} pt_randn_args;
void pt_op_randn(pt_context *ctx, const pt_randn_args *a);
extern const pt_operator pt_operator_randn;

/* aten::randperm.out */
typedef struct pt_randperm_args {
    int64_t n;
    pt_tensor *out;
} pt_randperm_args;
void pt_op_randperm(pt_context *ctx, const pt_randperm_args *a);
extern const pt_operator pt_operator_randperm;

/* aten::abs.out */
typedef struct pt_abs_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_abs_args;
void pt_op_abs(pt_context *ctx, const pt_abs_args *a);
extern const pt_operator pt_operator_abs;

/* aten::acos.out */
typedef struct pt_acos_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_acos_args;
void pt_op_acos(pt_context *ctx, const pt_acos_args *a);
extern const pt_operator pt_operator_acos;

/* aten::acosh.out */
typedef struct pt_acosh_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_acosh_args;
void pt_op_acosh(pt_context *ctx, const pt_acosh_args *a);
extern const pt_operator pt_operator_acosh;

/* aten::asin.out */
typedef struct pt_asin_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_asin_args;
void pt_op_asin(pt_context *ctx, const pt_asin_args *a);
extern const pt_operator pt_operator_asin;

/* aten::asinh.out */
typedef struct pt_asinh_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_asinh_args;
void pt_op_asinh(pt_context *ctx, const pt_asinh_args *a);
extern const pt_operator pt_operator_asinh;

/* aten::atan.out */
typedef struct pt_atan_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_atan_args;
void pt_op_atan(pt_context *ctx, const pt_atan_args *a);
extern const pt_operator pt_operator_atan;

/* aten::atanh.out */
typedef struct pt_atanh_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_atanh_args;
void pt_op_atanh(pt_context *ctx, const pt_atanh_args *a);
extern const pt_operator pt_operator_atanh;

/* aten::ceil.out */
typedef struct pt_ceil_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_ceil_args;
void pt_op_ceil(pt_context *ctx, const pt_ceil_args *a);
extern const pt_operator pt_operator_ceil;

/* aten::cos.out */
typedef struct pt_cos_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_cos_args;
void pt_op_cos(pt_context *ctx, const pt_cos_args *a);
extern const pt_operator pt_operator_cos;

/* aten::cosh.out */
typedef struct pt_cosh_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_cosh_args;
void pt_op_cosh(pt_context *ctx, const pt_cosh_args *a);
extern const pt_operator pt_operator_cosh;

/* aten::erf.out */
typedef struct pt_erf_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_erf_args;
void pt_op_erf(pt_context *ctx, const pt_erf_args *a);
extern const pt_operator pt_operator_erf;

/* aten::erfc.out */
typedef struct pt_erfc_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_erfc_args;
void pt_op_erfc(pt_context *ctx, const pt_erfc_args *a);
extern const pt_operator pt_operator_erfc;

/* aten::exp.out */
typedef struct pt_exp_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_exp_args;
void pt_op_exp(pt_context *ctx, const pt_exp_args *a);
extern const pt_operator pt_operator_exp;

/* aten::exp2.out */
typedef struct pt_exp2_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_exp2_args;
void pt_op_exp2(pt_context *ctx, const pt_exp2_args *a);
extern const pt_operator pt_operator_exp2;

/* aten::expm1.out */
typedef struct pt_expm1_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_expm1_args;
void pt_op_expm1(pt_context *ctx, const pt_expm1_args *a);
extern const pt_operator pt_operator_expm1;

/* aten::floor.out */
typedef struct pt_floor_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_floor_args;
void pt_op_floor(pt_context *ctx, const pt_floor_args *a);
extern const pt_operator pt_operator_floor;

/* aten::frexp.Tensor_out */
typedef struct pt_frexp_tensor_args {
    const pt_tensor *self;
    pt_tensor *mantissa;
    pt_tensor *exponent;
} pt_frexp_tensor_args;
void pt_op_frexp_tensor(pt_context *ctx, const pt_frexp_tensor_args *a);
extern const pt_operator pt_operator_frexp_tensor;

/* aten::isinf.out */
typedef struct pt_isinf_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_isinf_args;
void pt_op_isinf(pt_context *ctx, const pt_isinf_args *a);
extern const pt_operator pt_operator_isinf;

/* aten::isnan.out */
typedef struct pt_isnan_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_isnan_args;
void pt_op_isnan(pt_context *ctx, const pt_isnan_args *a);
extern const pt_operator pt_operator_isnan;

/* aten::lgamma.out */
typedef struct pt_lgamma_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_lgamma_args;
void pt_op_lgamma(pt_context *ctx, const pt_lgamma_args *a);
extern const pt_operator pt_operator_lgamma;

/* aten::log.out */
typedef struct pt_log_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_log_args;
void pt_op_log(pt_context *ctx, const pt_log_args *a);
extern const pt_operator pt_operator_log;

/* aten::log10.out */
typedef struct pt_log10_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_log10_args;
void pt_op_log10(pt_context *ctx, const pt_log10_args *a);
extern const pt_operator pt_operator_log10;

/* aten::log1p.out */
typedef struct pt_log1p_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_log1p_args;
void pt_op_log1p(pt_context *ctx, const pt_log1p_args *a);
extern const pt_operator pt_operator_log1p;

/* aten::log2.out */
typedef struct pt_log2_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_log2_args;
void pt_op_log2(pt_context *ctx, const pt_log2_args *a);
extern const pt_operator pt_operator_log2;

/* aten::logit.out */
typedef struct pt_logit_args {
    const pt_tensor *self;
    pt_scalar eps;
    pt_tensor *out;
} pt_logit_args;
void pt_op_logit(pt_context *ctx, const pt_logit_args *a);
extern const pt_operator pt_operator_logit;

/* aten::neg.out */
typedef struct pt_neg_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_neg_args;
void pt_op_neg(pt_context *ctx, const pt_neg_args *a);
extern const pt_operator pt_operator_neg;

/* aten::reciprocal.out */
typedef struct pt_reciprocal_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_reciprocal_args;
void pt_op_reciprocal(pt_context *ctx, const pt_reciprocal_args *a);
extern const pt_operator pt_operator_reciprocal;

/* aten::round.decimals_out */
typedef struct pt_round_decimals_args {
    const pt_tensor *self;
    int64_t decimals;
    pt_tensor *out;
} pt_round_decimals_args;
void pt_op_round_decimals(pt_context *ctx, const pt_round_decimals_args *a);
extern const pt_operator pt_operator_round_decimals;

/* aten::round.out */
typedef struct pt_round_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_round_args;
void pt_op_round(pt_context *ctx, const pt_round_args *a);
extern const pt_operator pt_operator_round;

/* aten::rsqrt.out */
typedef struct pt_rsqrt_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_rsqrt_args;
void pt_op_rsqrt(pt_context *ctx, const pt_rsqrt_args *a);
extern const pt_operator pt_operator_rsqrt;

/* aten::sign.out */
typedef struct pt_sign_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_sign_args;
void pt_op_sign(pt_context *ctx, const pt_sign_args *a);
extern const pt_operator pt_operator_sign;

/* aten::signbit.out */
typedef struct pt_signbit_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_signbit_args;
void pt_op_signbit(pt_context *ctx, const pt_signbit_args *a);
extern const pt_operator pt_operator_signbit;

/* aten::sin.out */
typedef struct pt_sin_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_sin_args;
void pt_op_sin(pt_context *ctx, const pt_sin_args *a);
extern const pt_operator pt_operator_sin;

/* aten::sinh.out */
typedef struct pt_sinh_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_sinh_args;
void pt_op_sinh(pt_context *ctx, const pt_sinh_args *a);
extern const pt_operator pt_operator_sinh;

/* aten::sqrt.out */
typedef struct pt_sqrt_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_sqrt_args;
void pt_op_sqrt(pt_context *ctx, const pt_sqrt_args *a);
extern const pt_operator pt_operator_sqrt;

/* aten::tan.out */
typedef struct pt_tan_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_tan_args;
void pt_op_tan(pt_context *ctx, const pt_tan_args *a);
extern const pt_operator pt_operator_tan;

/* aten::trunc.out */
typedef struct pt_trunc_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_trunc_args;
void pt_op_trunc(pt_context *ctx, const pt_trunc_args *a);
extern const pt_operator pt_operator_trunc;

/* aten::elu.out */
typedef struct pt_elu_args {
    const pt_tensor *self;
    pt_scalar alpha;
    pt_scalar scale;
    pt_scalar input_scale;
    pt_tensor *out;
} pt_elu_args;
void pt_op_elu(pt_context *ctx, const pt_elu_args *a);
extern const pt_operator pt_operator_elu;

/* aten::gelu.out */
typedef struct pt_gelu_args {
    const pt_tensor *self;
    const char *approximate;
    pt_tensor *out;
} pt_gelu_args;
void pt_op_gelu(pt_context *ctx, const pt_gelu_args *a);
extern const pt_operator pt_operator_gelu;

/* aten::glu.out */
typedef struct pt_glu_args {
    const pt_tensor *self;
    int64_t dim;
    pt_tensor *out;
} pt_glu_args;
void pt_op_glu(pt_context *ctx, const pt_glu_args *a);
extern const pt_operator pt_operator_glu;

/* aten::hardtanh.out */
typedef struct pt_hardtanh_args {
    const pt_tensor *self;
    pt_scalar min_val;
    pt_scalar max_val;
    pt_tensor *out;
} pt_hardtanh_args;
void pt_op_hardtanh(pt_context *ctx, const pt_hardtanh_args *a);
extern const pt_operator pt_operator_hardtanh;

/* aten::leaky_relu.out */
typedef struct pt_leaky_relu_args {
    const pt_tensor *self;
    pt_scalar negative_slope;
    pt_tensor *out;
} pt_leaky_relu_args;
void pt_op_leaky_relu(pt_context *ctx, const pt_leaky_relu_args *a);
extern const pt_operator pt_operator_leaky_relu;

/* aten::relu.out */
typedef struct pt_relu_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_relu_args;
void pt_op_relu(pt_context *ctx, const pt_relu_args *a);
extern const pt_operator pt_operator_relu;

/* aten::sigmoid.out */
typedef struct pt_sigmoid_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_sigmoid_args;
void pt_op_sigmoid(pt_context *ctx, const pt_sigmoid_args *a);
extern const pt_operator pt_operator_sigmoid;

/* aten::tanh.out */
typedef struct pt_tanh_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_tanh_args;
void pt_op_tanh(pt_context *ctx, const pt_tanh_args *a);
extern const pt_operator pt_operator_tanh;

/* aten::add.Scalar_out */
typedef struct pt_add_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_scalar alpha;
    pt_tensor *out;
} pt_add_scalar_args;
void pt_op_add_scalar(pt_context *ctx, const pt_add_scalar_args *a);
extern const pt_operator pt_operator_add_scalar;

/* aten::add.out */
typedef struct pt_add_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_scalar alpha;
    pt_tensor *out;
} pt_add_args;
void pt_op_add(pt_context *ctx, const pt_add_args *a);
extern const pt_operator pt_operator_add;

/* aten::atan2.out */
typedef struct pt_atan2_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_atan2_args;
void pt_op_atan2(pt_context *ctx, const pt_atan2_args *a);
extern const pt_operator pt_operator_atan2;

/* aten::copysign.out */
typedef struct pt_copysign_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_copysign_args;
void pt_op_copysign(pt_context *ctx, const pt_copysign_args *a);
extern const pt_operator pt_operator_copysign;

/* aten::div.Scalar_mode_out */
typedef struct pt_div_scalar_mode_args {
    const pt_tensor *self;
    pt_scalar other;
    const char *rounding_mode;
    pt_tensor *out;
} pt_div_scalar_mode_args;
void pt_op_div_scalar_mode(pt_context *ctx, const pt_div_scalar_mode_args *a);
extern const pt_operator pt_operator_div_scalar_mode;

/* aten::div.Scalar_out */
typedef struct pt_div_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_div_scalar_args;
void pt_op_div_scalar(pt_context *ctx, const pt_div_scalar_args *a);
extern const pt_operator pt_operator_div_scalar;

/* aten::div.out */
typedef struct pt_div_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_div_args;
void pt_op_div(pt_context *ctx, const pt_div_args *a);
extern const pt_operator pt_operator_div;

/* aten::div.out_mode */
typedef struct pt_div_mode_args {
    const pt_tensor *self;
    const pt_tensor *other;
    const char *rounding_mode;
    pt_tensor *out;
} pt_div_mode_args;
void pt_op_div_mode(pt_context *ctx, const pt_div_mode_args *a);
extern const pt_operator pt_operator_div_mode;

/* aten::floor_divide.out */
typedef struct pt_floor_divide_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_floor_divide_args;
void pt_op_floor_divide(pt_context *ctx, const pt_floor_divide_args *a);
extern const pt_operator pt_operator_floor_divide;

/* aten::fmod.Scalar_out */
typedef struct pt_fmod_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_fmod_scalar_args;
void pt_op_fmod_scalar(pt_context *ctx, const pt_fmod_scalar_args *a);
extern const pt_operator pt_operator_fmod_scalar;

/* aten::fmod.Tensor_out */
typedef struct pt_fmod_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_fmod_tensor_args;
void pt_op_fmod_tensor(pt_context *ctx, const pt_fmod_tensor_args *a);
extern const pt_operator pt_operator_fmod_tensor;

/* aten::hypot.out */
typedef struct pt_hypot_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_hypot_args;
void pt_op_hypot(pt_context *ctx, const pt_hypot_args *a);
extern const pt_operator pt_operator_hypot;

/* aten::ldexp.out */
typedef struct pt_ldexp_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_ldexp_args;
void pt_op_ldexp(pt_context *ctx, const pt_ldexp_args *a);
extern const pt_operator pt_operator_ldexp;

/* aten::mul.Scalar_out */
typedef struct pt_mul_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_mul_scalar_args;
void pt_op_mul_scalar(pt_context *ctx, const pt_mul_scalar_args *a);
extern const pt_operator pt_operator_mul_scalar;

/* aten::mul.out */
typedef struct pt_mul_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_mul_args;
void pt_op_mul(pt_context *ctx, const pt_mul_args *a);
extern const pt_operator pt_operator_mul;

/* aten::pow.Scalar_out */
typedef struct pt_pow_scalar_args {
    pt_scalar self;
    const pt_tensor *exponent;
    pt_tensor *out;
} pt_pow_scalar_args;
void pt_op_pow_scalar(pt_context *ctx, const pt_pow_scalar_args *a);
extern const pt_operator pt_operator_pow_scalar;

/* aten::pow.Tensor_Scalar_out */
typedef struct pt_pow_tensor_scalar_args {
    const pt_tensor *self;
    pt_scalar exponent;
    pt_tensor *out;
} pt_pow_tensor_scalar_args;
void pt_op_pow_tensor_scalar(pt_context *ctx, const pt_pow_tensor_scalar_args *a);
extern const pt_operator pt_operator_pow_tensor_scalar;

/* aten::pow.Tensor_Tensor_out */
typedef struct pt_pow_tensor_tensor_args {
    const pt_tensor *self;
    const pt_tensor *exponent;
    pt_tensor *out;
} pt_pow_tensor_tensor_args;
void pt_op_pow_tensor_tensor(pt_context *ctx, const pt_pow_tensor_tensor_args *a);
extern const pt_operator pt_operator_pow_tensor_tensor;

/* aten::remainder.Scalar_out */
typedef struct pt_remainder_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_remainder_scalar_args;
void pt_op_remainder_scalar(pt_context *ctx, const pt_remainder_scalar_args *a);
extern const pt_operator pt_operator_remainder_scalar;

/* aten::remainder.Tensor_out */
typedef struct pt_remainder_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_remainder_tensor_args;
void pt_op_remainder_tensor(pt_context *ctx, const pt_remainder_tensor_args *a);
extern const pt_operator pt_operator_remainder_tensor;

/* aten::rsub.Scalar_out */
typedef struct pt_rsub_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_scalar alpha;
    pt_tensor *out;
} pt_rsub_scalar_args;
void pt_op_rsub_scalar(pt_context *ctx, const pt_rsub_scalar_args *a);
extern const pt_operator pt_operator_rsub_scalar;

/* aten::sub.Scalar_out */
typedef struct pt_sub_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_scalar alpha;
    pt_tensor *out;
} pt_sub_scalar_args;
void pt_op_sub_scalar(pt_context *ctx, const pt_sub_scalar_args *a);
extern const pt_operator pt_operator_sub_scalar;

/* aten::sub.out */
typedef struct pt_sub_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_scalar alpha;
    pt_tensor *out;
} pt_sub_args;
void pt_op_sub(pt_context *ctx, const pt_sub_args *a);
extern const pt_operator pt_operator_sub;

/* aten::allclose.out */
typedef struct pt_allclose_args {
    const pt_tensor *self;
    const pt_tensor *other;
    double rtol;
    double atol;
    bool equal_nan;
    bool dummy_param;
    pt_tensor *out;
} pt_allclose_args;
void pt_op_allclose(pt_context *ctx, const pt_allclose_args *a);
extern const pt_operator pt_operator_allclose;

/* aten::clamp.Tensor_out */
typedef struct pt_clamp_tensor_args {
    const pt_tensor *self;
    const pt_tensor *min;
    const pt_tensor *max;
    pt_tensor *out;
} pt_clamp_tensor_args;
void pt_op_clamp_tensor(pt_context *ctx, const pt_clamp_tensor_args *a);
extern const pt_operator pt_operator_clamp_tensor;

/* aten::clamp.out */
typedef struct pt_clamp_args {
    const pt_tensor *self;
    pt_scalar min;
    pt_scalar max;
    pt_tensor *out;
} pt_clamp_args;
void pt_op_clamp(pt_context *ctx, const pt_clamp_args *a);
extern const pt_operator pt_operator_clamp;

/* aten::eq.Scalar_out */
typedef struct pt_eq_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_eq_scalar_args;
void pt_op_eq_scalar(pt_context *ctx, const pt_eq_scalar_args *a);
extern const pt_operator pt_operator_eq_scalar;

/* aten::eq.Tensor_out */
typedef struct pt_eq_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_eq_tensor_args;
void pt_op_eq_tensor(pt_context *ctx, const pt_eq_tensor_args *a);
extern const pt_operator pt_operator_eq_tensor;

/* aten::fmax.out */
typedef struct pt_fmax_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_fmax_args;
void pt_op_fmax(pt_context *ctx, const pt_fmax_args *a);
extern const pt_operator pt_operator_fmax;

/* aten::fmin.out */
typedef struct pt_fmin_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_fmin_args;
void pt_op_fmin(pt_context *ctx, const pt_fmin_args *a);
extern const pt_operator pt_operator_fmin;

/* aten::ge.Scalar_out */
typedef struct pt_ge_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_ge_scalar_args;
void pt_op_ge_scalar(pt_context *ctx, const pt_ge_scalar_args *a);
extern const pt_operator pt_operator_ge_scalar;

/* aten::ge.Tensor_out */
typedef struct pt_ge_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_ge_tensor_args;
void pt_op_ge_tensor(pt_context *ctx, const pt_ge_tensor_args *a);
extern const pt_operator pt_operator_ge_tensor;

/* aten::gt.Scalar_out */
typedef struct pt_gt_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_gt_scalar_args;
void pt_op_gt_scalar(pt_context *ctx, const pt_gt_scalar_args *a);
extern const pt_operator pt_operator_gt_scalar;

/* aten::gt.Tensor_out */
typedef struct pt_gt_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_gt_tensor_args;
void pt_op_gt_tensor(pt_context *ctx, const pt_gt_tensor_args *a);
extern const pt_operator pt_operator_gt_tensor;

/* aten::le.Scalar_out */
typedef struct pt_le_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_le_scalar_args;
void pt_op_le_scalar(pt_context *ctx, const pt_le_scalar_args *a);
extern const pt_operator pt_operator_le_scalar;

/* aten::le.Tensor_out */
typedef struct pt_le_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_le_tensor_args;
void pt_op_le_tensor(pt_context *ctx, const pt_le_tensor_args *a);
extern const pt_operator pt_operator_le_tensor;

/* aten::lt.Scalar_out */
typedef struct pt_lt_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_lt_scalar_args;
void pt_op_lt_scalar(pt_context *ctx, const pt_lt_scalar_args *a);
extern const pt_operator pt_operator_lt_scalar;

/* aten::lt.Tensor_out */
typedef struct pt_lt_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_lt_tensor_args;
void pt_op_lt_tensor(pt_context *ctx, const pt_lt_tensor_args *a);
extern const pt_operator pt_operator_lt_tensor;

/* aten::masked_fill.Scalar_out */
typedef struct pt_masked_fill_scalar_args {
    const pt_tensor *self;
    const pt_tensor *mask;
    pt_scalar value;
    pt_tensor *out;
} pt_masked_fill_scalar_args;
void pt_op_masked_fill_scalar(pt_context *ctx, const pt_masked_fill_scalar_args *a);
extern const pt_operator pt_operator_masked_fill_scalar;

/* aten::maximum.out */
typedef struct pt_maximum_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_maximum_args;
void pt_op_maximum(pt_context *ctx, const pt_maximum_args *a);
extern const pt_operator pt_operator_maximum;

/* aten::minimum.out */
typedef struct pt_minimum_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_minimum_args;
void pt_op_minimum(pt_context *ctx, const pt_minimum_args *a);
extern const pt_operator pt_operator_minimum;

/* aten::ne.Scalar_out */
typedef struct pt_ne_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_ne_scalar_args;
void pt_op_ne_scalar(pt_context *ctx, const pt_ne_scalar_args *a);
extern const pt_operator pt_operator_ne_scalar;

/* aten::ne.Tensor_out */
typedef struct pt_ne_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_ne_tensor_args;
void pt_op_ne_tensor(pt_context *ctx, const pt_ne_tensor_args *a);
extern const pt_operator pt_operator_ne_tensor;

/* aten::where.self_out */
typedef struct pt_where_self_args {
    const pt_tensor *condition;
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_where_self_args;
void pt_op_where_self(pt_context *ctx, const pt_where_self_args *a);
extern const pt_operator pt_operator_where_self;

/* aten::bitwise_and.Scalar_out */
typedef struct pt_bitwise_and_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_bitwise_and_scalar_args;
void pt_op_bitwise_and_scalar(pt_context *ctx, const pt_bitwise_and_scalar_args *a);
extern const pt_operator pt_operator_bitwise_and_scalar;

/* aten::bitwise_and.Tensor_out */
typedef struct pt_bitwise_and_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_bitwise_and_tensor_args;
void pt_op_bitwise_and_tensor(pt_context *ctx, const pt_bitwise_and_tensor_args *a);
extern const pt_operator pt_operator_bitwise_and_tensor;

/* aten::bitwise_left_shift.Tensor_Scalar_out */
typedef struct pt_bitwise_left_shift_tensor_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_bitwise_left_shift_tensor_scalar_args;
void pt_op_bitwise_left_shift_tensor_scalar(pt_context *ctx, const pt_bitwise_left_shift_tensor_scalar_args *a);
extern const pt_operator pt_operator_bitwise_left_shift_tensor_scalar;

/* aten::bitwise_left_shift.Tensor_out */
typedef struct pt_bitwise_left_shift_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_bitwise_left_shift_tensor_args;
void pt_op_bitwise_left_shift_tensor(pt_context *ctx, const pt_bitwise_left_shift_tensor_args *a);
extern const pt_operator pt_operator_bitwise_left_shift_tensor;

/* aten::bitwise_not.out */
typedef struct pt_bitwise_not_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_bitwise_not_args;
void pt_op_bitwise_not(pt_context *ctx, const pt_bitwise_not_args *a);
extern const pt_operator pt_operator_bitwise_not;

/* aten::bitwise_or.Scalar_out */
typedef struct pt_bitwise_or_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_bitwise_or_scalar_args;
void pt_op_bitwise_or_scalar(pt_context *ctx, const pt_bitwise_or_scalar_args *a);
extern const pt_operator pt_operator_bitwise_or_scalar;

/* aten::bitwise_or.Tensor_out */
typedef struct pt_bitwise_or_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_bitwise_or_tensor_args;
void pt_op_bitwise_or_tensor(pt_context *ctx, const pt_bitwise_or_tensor_args *a);
extern const pt_operator pt_operator_bitwise_or_tensor;

/* aten::bitwise_right_shift.Tensor_Scalar_out */
typedef struct pt_bitwise_right_shift_tensor_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_bitwise_right_shift_tensor_scalar_args;
void pt_op_bitwise_right_shift_tensor_scalar(pt_context *ctx, const pt_bitwise_right_shift_tensor_scalar_args *a);
extern const pt_operator pt_operator_bitwise_right_shift_tensor_scalar;

/* aten::bitwise_right_shift.Tensor_out */
typedef struct pt_bitwise_right_shift_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_bitwise_right_shift_tensor_args;
void pt_op_bitwise_right_shift_tensor(pt_context *ctx, const pt_bitwise_right_shift_tensor_args *a);
extern const pt_operator pt_operator_bitwise_right_shift_tensor;

/* aten::bitwise_xor.Scalar_out */
typedef struct pt_bitwise_xor_scalar_args {
    const pt_tensor *self;
    pt_scalar other;
    pt_tensor *out;
} pt_bitwise_xor_scalar_args;
void pt_op_bitwise_xor_scalar(pt_context *ctx, const pt_bitwise_xor_scalar_args *a);
extern const pt_operator pt_operator_bitwise_xor_scalar;

/* aten::bitwise_xor.Tensor_out */
typedef struct pt_bitwise_xor_tensor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_bitwise_xor_tensor_args;
void pt_op_bitwise_xor_tensor(pt_context *ctx, const pt_bitwise_xor_tensor_args *a);
extern const pt_operator pt_operator_bitwise_xor_tensor;

/* aten::logical_and.out */
typedef struct pt_logical_and_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_logical_and_args;
void pt_op_logical_and(pt_context *ctx, const pt_logical_and_args *a);
extern const pt_operator pt_operator_logical_and;

/* aten::logical_not.out */
typedef struct pt_logical_not_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_logical_not_args;
void pt_op_logical_not(pt_context *ctx, const pt_logical_not_args *a);
extern const pt_operator pt_operator_logical_not;

/* aten::logical_or.out */
typedef struct pt_logical_or_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_logical_or_args;
void pt_op_logical_or(pt_context *ctx, const pt_logical_or_args *a);
extern const pt_operator pt_operator_logical_or;

/* aten::logical_xor.out */
typedef struct pt_logical_xor_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_logical_xor_args;
void pt_op_logical_xor(pt_context *ctx, const pt_logical_xor_args *a);
extern const pt_operator pt_operator_logical_xor;

/* aten::_conj_copy.out */
typedef struct pt_conj_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_conj_copy_args;
void pt_op_conj_copy(pt_context *ctx, const pt_conj_copy_args *a);
extern const pt_operator pt_operator_conj_copy;

/* aten::_conj_physical.out */
typedef struct pt_conj_physical_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_conj_physical_args;
void pt_op_conj_physical(pt_context *ctx, const pt_conj_physical_args *a);
extern const pt_operator pt_operator_conj_physical;

/* aten::angle.out */
typedef struct pt_angle_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_angle_args;
void pt_op_angle(pt_context *ctx, const pt_angle_args *a);
extern const pt_operator pt_operator_angle;

/* aten::complex.out */
typedef struct pt_complex_args {
    const pt_tensor *real;
    const pt_tensor *imag;
    pt_tensor *out;
} pt_complex_args;
void pt_op_complex(pt_context *ctx, const pt_complex_args *a);
extern const pt_operator pt_operator_complex;

/* aten::polar.out */
typedef struct pt_polar_args {
    const pt_tensor *abs;
    const pt_tensor *angle;
    pt_tensor *out;
} pt_polar_args;
void pt_op_polar(pt_context *ctx, const pt_polar_args *a);
extern const pt_operator pt_operator_polar;

/* aten::view_as_complex_copy.out */
typedef struct pt_view_as_complex_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_view_as_complex_copy_args;
void pt_op_view_as_complex_copy(pt_context *ctx, const pt_view_as_complex_copy_args *a);
extern const pt_operator pt_operator_view_as_complex_copy;

/* aten::view_as_real_copy.out */
typedef struct pt_view_as_real_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_view_as_real_copy_args;
void pt_op_view_as_real_copy(pt_context *ctx, const pt_view_as_real_copy_args *a);
extern const pt_operator pt_operator_view_as_real_copy;

/* pteron::add_backward.out */
typedef struct pt_add_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    const pt_tensor *other;
    pt_scalar alpha;
    pt_mask output_mask;
    pt_tensor *grad_self;
    pt_tensor *grad_other;
} pt_add_backward_args;
void pt_op_add_backward(pt_context *ctx, const pt_add_backward_args *a);
extern const pt_operator pt_operator_add_backward;

/* pteron::addcdiv_backward.out */
typedef struct pt_addcdiv_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    const pt_tensor *tensor1;
    const pt_tensor *tensor2;
    pt_scalar value;
    pt_mask output_mask;
    pt_tensor *grad_self;
    pt_tensor *grad_tensor1;
    pt_tensor *grad_tensor2;
} pt_addcdiv_backward_args;
void pt_op_addcdiv_backward(pt_context *ctx, const pt_addcdiv_backward_args *a);
extern const pt_operator pt_operator_addcdiv_backward;

/* pteron::addcmul_backward.out */
typedef struct pt_addcmul_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    const pt_tensor *tensor1;
    const pt_tensor *tensor2;
    pt_scalar value;
    pt_mask output_mask;
    pt_tensor *grad_self;
    pt_tensor *grad_tensor1;
    pt_tensor *grad_tensor2;
} pt_addcmul_backward_args;
void pt_op_addcmul_backward(pt_context *ctx, const pt_addcmul_backward_args *a);
extern const pt_operator pt_operator_addcmul_backward;

/* pteron::copy_backward.out */
typedef struct pt_copy_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *src;
    pt_tensor *grad_src;
} pt_copy_backward_args;
void pt_op_copy_backward(pt_context *ctx, const pt_copy_backward_args *a);
extern const pt_operator pt_operator_copy_backward;

/* pteron::mul_backward.out */
typedef struct pt_mul_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    const pt_tensor *other;
    pt_mask output_mask;
    pt_tensor *grad_self;
    pt_tensor *grad_other;
} pt_mul_backward_args;
void pt_op_mul_backward(pt_context *ctx, const pt_mul_backward_args *a);
extern const pt_operator pt_operator_mul_backward;

/* pteron::where_backward.out */
typedef struct pt_where_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *condition;
    const pt_tensor *self;
    const pt_tensor *other;
    pt_mask output_mask;
    pt_tensor *grad_self;
    pt_tensor *grad_other;
} pt_where_backward_args;
void pt_op_where_backward(pt_context *ctx, const pt_where_backward_args *a);
extern const pt_operator pt_operator_where_backward;

/* aten::as_strided_copy.out */
typedef struct pt_as_strided_copy_args {
    const pt_tensor *self;
    pt_ints size;
    pt_ints stride;
    pt_scalar storage_offset;
    pt_tensor *out;
} pt_as_strided_copy_args;
void pt_op_as_strided_copy(pt_context *ctx, const pt_as_strided_copy_args *a);
extern const pt_operator pt_operator_as_strided_copy;

/* aten::diagonal_copy.out */
typedef struct pt_diagonal_copy_args {
    const pt_tensor *self;
    int64_t offset;
    int64_t dim1;
    int64_t dim2;
    pt_tensor *out;
} pt_diagonal_copy_args;
void pt_op_diagonal_copy(pt_context *ctx, const pt_diagonal_copy_args *a);
extern const pt_operator pt_operator_diagonal_copy;

/* aten::expand_copy.out */
typedef struct pt_expand_copy_args {
    const pt_tensor *self;
    pt_ints size;
    bool implicit;
    pt_tensor *out;
} pt_expand_copy_args;
void pt_op_expand_copy(pt_context *ctx, const pt_expand_copy_args *a);
extern const pt_operator pt_operator_expand_copy;

/* aten::narrow_copy.out */
typedef struct pt_narrow_copy_args {
    const pt_tensor *self;
    int64_t dim;
    int64_t start;
    int64_t length;
    pt_tensor *out;
} pt_narrow_copy_args;
void pt_op_narrow_copy(pt_context *ctx, const pt_narrow_copy_args *a);
extern const pt_operator pt_operator_narrow_copy;

/* aten::permute_copy.out */
typedef struct pt_permute_copy_args {
    const pt_tensor *self;
    pt_ints dims;
    pt_tensor *out;
} pt_permute_copy_args;
void pt_op_permute_copy(pt_context *ctx, const pt_permute_copy_args *a);
extern const pt_operator pt_operator_permute_copy;

/* aten::select_copy.int_out */
typedef struct pt_select_copy_int_args {
    const pt_tensor *self;
    int64_t dim;
    int64_t index;
    pt_tensor *out;
} pt_select_copy_int_args;
void pt_op_select_copy_int(pt_context *ctx, const pt_select_copy_int_args *a);
extern const pt_operator pt_operator_select_copy_int;

/* aten::slice_copy.Tensor_out */
typedef struct pt_slice_copy_tensor_args {
    const pt_tensor *self;
    int64_t dim;
    pt_scalar start;
    pt_scalar end;
    int64_t step;
    pt_tensor *out;
} pt_slice_copy_tensor_args;
void pt_op_slice_copy_tensor(pt_context *ctx, const pt_slice_copy_tensor_args *a);
extern const pt_operator pt_operator_slice_copy_tensor;

/* aten::squeeze_copy.dim_out */
typedef struct pt_squeeze_copy_dim_args {
    const pt_tensor *self;
    int64_t dim;
    pt_tensor *out;
} pt_squeeze_copy_dim_args;
void pt_op_squeeze_copy_dim(pt_context *ctx, const pt_squeeze_copy_dim_args *a);
extern const pt_operator pt_operator_squeeze_copy_dim;

/* aten::squeeze_copy.dims_out */
typedef struct pt_squeeze_copy_dims_args {
    const pt_tensor *self;
    pt_ints dim;
    pt_tensor *out;
} pt_squeeze_copy_dims_args;
void pt_op_squeeze_copy_dims(pt_context *ctx, const pt_squeeze_copy_dims_args *a);
extern const pt_operator pt_operator_squeeze_copy_dims;

/* aten::t_copy.out */
typedef struct pt_t_copy_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_t_copy_args;
void pt_op_t_copy(pt_context *ctx, const pt_t_copy_args *a);
extern const pt_operator pt_operator_t_copy;

/* aten::transpose_copy.int_out */
typedef struct pt_transpose_copy_int_args {
    const pt_tensor *self;
    int64_t dim0;
    int64_t dim1;
    pt_tensor *out;
} pt_transpose_copy_int_args;
void pt_op_transpose_copy_int(pt_context *ctx, const pt_transpose_copy_int_args *a);
extern const pt_operator pt_operator_transpose_copy_int;

/* aten::unfold_copy.out */
typedef struct pt_unfold_copy_args {
    const pt_tensor *self;
    int64_t dimension;
    int64_t size;
    int64_t step;
    pt_tensor *out;
} pt_unfold_copy_args;
void pt_op_unfold_copy(pt_context *ctx, const pt_unfold_copy_args *a);
extern const pt_operator pt_operator_unfold_copy;

/* aten::unsqueeze_copy.out */
typedef struct pt_unsqueeze_copy_args {
    const pt_tensor *self;
    int64_t dim;
    pt_tensor *out;
} pt_unsqueeze_copy_args;
void pt_op_unsqueeze_copy(pt_context *ctx, const pt_unsqueeze_copy_args *a);
extern const pt_operator pt_operator_unsqueeze_copy;

/* aten::view_copy.dtype_out */
typedef struct pt_view_copy_dtype_args {
    const pt_tensor *self;
    int64_t dtype;
    pt_tensor *out;
} pt_view_copy_dtype_args;
void pt_op_view_copy_dtype(pt_context *ctx, const pt_view_copy_dtype_args *a);
extern const pt_operator pt_operator_view_copy_dtype;

/* aten::view_copy.out */
typedef struct pt_view_copy_args {
    const pt_tensor *self;
    pt_ints size;
    pt_tensor *out;
} pt_view_copy_args;
void pt_op_view_copy(pt_context *ctx, const pt_view_copy_args *a);
extern const pt_operator pt_operator_view_copy;

/* aten::cat.out */
typedef struct pt_cat_args {
    pt_tensors tensors;
    int64_t dim;
    pt_tensor *out;
} pt_cat_args;
void pt_op_cat(pt_context *ctx, const pt_cat_args *a);
extern const pt_operator pt_operator_cat;

/* aten::diagonal_scatter.out */
typedef struct pt_diagonal_scatter_args {
    const pt_tensor *self;
    const pt_tensor *src;
    int64_t offset;
    int64_t dim1;
    int64_t dim2;
    pt_tensor *out;
} pt_diagonal_scatter_args;
void pt_op_diagonal_scatter(pt_context *ctx, const pt_diagonal_scatter_args *a);
extern const pt_operator pt_operator_diagonal_scatter;

/* aten::flip.out */
typedef struct pt_flip_args {
    const pt_tensor *self;
    pt_ints dims;
    pt_tensor *out;
} pt_flip_args;
void pt_op_flip(pt_context *ctx, const pt_flip_args *a);
extern const pt_operator pt_operator_flip;

/* aten::pixel_shuffle.out */
typedef struct pt_pixel_shuffle_args {
    const pt_tensor *self;
    int64_t upscale_factor;
    pt_tensor *out;
} pt_pixel_shuffle_args;
void pt_op_pixel_shuffle(pt_context *ctx, const pt_pixel_shuffle_args *a);
extern const pt_operator pt_operator_pixel_shuffle;

/* aten::pixel_unshuffle.out */
typedef struct pt_pixel_unshuffle_args {
    const pt_tensor *self;
    int64_t downscale_factor;
    pt_tensor *out;
} pt_pixel_unshuffle_args;
void pt_op_pixel_unshuffle(pt_context *ctx, const pt_pixel_unshuffle_args *a);
extern const pt_operator pt_operator_pixel_unshuffle;

/* aten::repeat.out */
typedef struct pt_repeat_args {
    const pt_tensor *self;
    pt_ints repeats;
    pt_tensor *out;
} pt_repeat_args;
void pt_op_repeat(pt_context *ctx, const pt_repeat_args *a);
extern const pt_operator pt_operator_repeat;

/* aten::roll.out */
typedef struct pt_roll_args {
    const pt_tensor *self;
    pt_ints shifts;
    pt_ints dims;
    pt_tensor *out;
} pt_roll_args;
void pt_op_roll(pt_context *ctx, const pt_roll_args *a);
extern const pt_operator pt_operator_roll;

/* aten::select_scatter.out */
typedef struct pt_select_scatter_args {
    const pt_tensor *self;
    const pt_tensor *src;
    int64_t dim;
    int64_t index;
    pt_tensor *out;
} pt_select_scatter_args;
void pt_op_select_scatter(pt_context *ctx, const pt_select_scatter_args *a);
extern const pt_operator pt_operator_select_scatter;

/* aten::slice_scatter.out */
typedef struct pt_slice_scatter_args {
    const pt_tensor *self;
    const pt_tensor *src;
    int64_t dim;
    pt_scalar start;
    pt_scalar end;
    int64_t step;
    pt_tensor *out;
} pt_slice_scatter_args;
void pt_op_slice_scatter(pt_context *ctx, const pt_slice_scatter_args *a);
extern const pt_operator pt_operator_slice_scatter;

/* aten::split_copy.Tensor_out */
typedef struct pt_split_copy_tensor_args {
    const pt_tensor *self;
    int64_t split_size;
    int64_t dim;
    pt_tensors out;
} pt_split_copy_tensor_args;
void pt_op_split_copy_tensor(pt_context *ctx, const pt_split_copy_tensor_args *a);
extern const pt_operator pt_operator_split_copy_tensor;

/* aten::split_with_sizes_copy.out */
typedef struct pt_split_with_sizes_copy_args {
    const pt_tensor *self;
    pt_ints split_sizes;
    int64_t dim;
    pt_tensors out;
} pt_split_with_sizes_copy_args;
void pt_op_split_with_sizes_copy(pt_context *ctx, const pt_split_with_sizes_copy_args *a);
extern const pt_operator pt_operator_split_with_sizes_copy;

/* aten::stack.out */
typedef struct pt_stack_args {
    pt_tensors tensors;
    int64_t dim;
    pt_tensor *out;
} pt_stack_args;
void pt_op_stack(pt_context *ctx, const pt_stack_args *a);
extern const pt_operator pt_operator_stack;

/* aten::tril.out */
typedef struct pt_tril_args {
    const pt_tensor *self;
    int64_t diagonal;
    pt_tensor *out;
} pt_tril_args;
void pt_op_tril(pt_context *ctx, const pt_tril_args *a);
extern const pt_operator pt_operator_tril;

/* aten::unbind_copy.int_out */
typedef struct pt_unbind_copy_int_args {
    const pt_tensor *self;
    int64_t dim;
    pt_tensors out;
} pt_unbind_copy_int_args;
void pt_op_unbind_copy_int(pt_context *ctx, const pt_unbind_copy_int_args *a);
extern const pt_operator pt_operator_unbind_copy_int;

/* aten::constant_pad_nd.out */
typedef struct pt_constant_pad_nd_args {
    const pt_tensor *self;
    pt_ints pad;
    pt_scalar value;
    pt_tensor *out;
} pt_constant_pad_nd_args;
void pt_op_constant_pad_nd(pt_context *ctx, const pt_constant_pad_nd_args *a);
extern const pt_operator pt_operator_constant_pad_nd;

/* aten::reflection_pad1d.out */
typedef struct pt_reflection_pad1d_args {
    const pt_tensor *self;
    pt_ints padding;
    pt_tensor *out;
} pt_reflection_pad1d_args;
void pt_op_reflection_pad1d(pt_context *ctx, const pt_reflection_pad1d_args *a);
extern const pt_operator pt_operator_reflection_pad1d;

/* aten::reflection_pad2d.out */
typedef struct pt_reflection_pad2d_args {
    const pt_tensor *self;
    pt_ints padding;
    pt_tensor *out;
} pt_reflection_pad2d_args;
void pt_op_reflection_pad2d(pt_context *ctx, const pt_reflection_pad2d_args *a);
extern const pt_operator pt_operator_reflection_pad2d;

/* aten::reflection_pad3d.out */
typedef struct pt_reflection_pad3d_args {
    const pt_tensor *self;
    pt_ints padding;
    pt_tensor *out;
} pt_reflection_pad3d_args;
void pt_op_reflection_pad3d(pt_context *ctx, const pt_reflection_pad3d_args *a);
extern const pt_operator pt_operator_reflection_pad3d;

/* aten::replication_pad1d.out */
typedef struct pt_replication_pad1d_args {
    const pt_tensor *self;
    pt_ints padding;
    pt_tensor *out;
} pt_replication_pad1d_args;
void pt_op_replication_pad1d(pt_context *ctx, const pt_replication_pad1d_args *a);
extern const pt_operator pt_operator_replication_pad1d;

/* aten::replication_pad2d.out */
typedef struct pt_replication_pad2d_args {
    const pt_tensor *self;
    pt_ints padding;
    pt_tensor *out;
} pt_replication_pad2d_args;
void pt_op_replication_pad2d(pt_context *ctx, const pt_replication_pad2d_args *a);
extern const pt_operator pt_operator_replication_pad2d;

/* aten::replication_pad3d.out */
typedef struct pt_replication_pad3d_args {
    const pt_tensor *self;
    pt_ints padding;
    pt_tensor *out;
} pt_replication_pad3d_args;
void pt_op_replication_pad3d(pt_context *ctx, const pt_replication_pad3d_args *a);
extern const pt_operator pt_operator_replication_pad3d;

/* aten::gather.out */
typedef struct pt_gather_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    bool sparse_grad;
    pt_tensor *out;
} pt_gather_args;
void pt_op_gather(pt_context *ctx, const pt_gather_args *a);
extern const pt_operator pt_operator_gather;

/* aten::index.Tensor_out */
typedef struct pt_index_tensor_args {
    const pt_tensor *self;
    pt_tensors indices;
    pt_tensor *out;
} pt_index_tensor_args;
void pt_op_index_tensor(pt_context *ctx, const pt_index_tensor_args *a);
extern const pt_operator pt_operator_index_tensor;

/* aten::index_put.out */
typedef struct pt_index_put_args {
    const pt_tensor *self;
    pt_tensors indices;
    const pt_tensor *values;
    bool accumulate;
    pt_tensor *out;
} pt_index_put_args;
void pt_op_index_put(pt_context *ctx, const pt_index_put_args *a);
extern const pt_operator pt_operator_index_put;

/* aten::index_put_ */
typedef struct pt_index_put_inplace_args {
    pt_tensor *self;
    pt_tensors indices;
    const pt_tensor *values;
    bool accumulate;
} pt_index_put_inplace_args;
void pt_op_index_put_inplace(pt_context *ctx, const pt_index_put_inplace_args *a);
extern const pt_operator pt_operator_index_put_inplace;

/* aten::index_reduce.out */
typedef struct pt_index_reduce_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    const pt_tensor *source;
    const char *reduce;
    bool include_self;
    pt_tensor *out;
} pt_index_reduce_args;
void pt_op_index_reduce(pt_context *ctx, const pt_index_reduce_args *a);
extern const pt_operator pt_operator_index_reduce;

/* aten::index_select.out */
typedef struct pt_index_select_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    pt_tensor *out;
} pt_index_select_args;
void pt_op_index_select(pt_context *ctx, const pt_index_select_args *a);
extern const pt_operator pt_operator_index_select;

/* aten::masked_scatter.out */
typedef struct pt_masked_scatter_args {
    const pt_tensor *self;
    const pt_tensor *mask;
    const pt_tensor *source;
    pt_tensor *out;
} pt_masked_scatter_args;
void pt_op_masked_scatter(pt_context *ctx, const pt_masked_scatter_args *a);
extern const pt_operator pt_operator_masked_scatter;

/* aten::masked_select.out */
typedef struct pt_masked_select_args {
    const pt_tensor *self;
    const pt_tensor *mask;
    pt_tensor *out;
} pt_masked_select_args;
void pt_op_masked_select(pt_context *ctx, const pt_masked_select_args *a);
extern const pt_operator pt_operator_masked_select;

/* aten::nonzero.out */
typedef struct pt_nonzero_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_nonzero_args;
void pt_op_nonzero(pt_context *ctx, const pt_nonzero_args *a);
extern const pt_operator pt_operator_nonzero;

/* aten::nonzero_static.out */
typedef struct pt_nonzero_static_args {
    const pt_tensor *self;
    int64_t size;
    int64_t fill_value;
    pt_tensor *out;
} pt_nonzero_static_args;
void pt_op_nonzero_static(pt_context *ctx, const pt_nonzero_static_args *a);
extern const pt_operator pt_operator_nonzero_static;

/* aten::put.out */
typedef struct pt_put_args {
    const pt_tensor *self;
    const pt_tensor *index;
    const pt_tensor *source;
    bool accumulate;
    pt_tensor *out;
} pt_put_args;
void pt_op_put(pt_context *ctx, const pt_put_args *a);
extern const pt_operator pt_operator_put;

/* aten::repeat_interleave.Tensor_out */
typedef struct pt_repeat_interleave_tensor_args {
    const pt_tensor *repeats;
    pt_scalar output_size;
    pt_tensor *out;
} pt_repeat_interleave_tensor_args;
void pt_op_repeat_interleave_tensor(pt_context *ctx, const pt_repeat_interleave_tensor_args *a);
extern const pt_operator pt_operator_repeat_interleave_tensor;

/* aten::scatter.reduce_out */
typedef struct pt_scatter_reduce_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    const pt_tensor *src;
    const char *reduce;
    pt_tensor *out;
} pt_scatter_reduce_args;
void pt_op_scatter_reduce(pt_context *ctx, const pt_scatter_reduce_args *a);
extern const pt_operator pt_operator_scatter_reduce;

/* aten::scatter.src_out */
typedef struct pt_scatter_src_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    const pt_tensor *src;
    pt_tensor *out;
} pt_scatter_src_args;
void pt_op_scatter_src(pt_context *ctx, const pt_scatter_src_args *a);
extern const pt_operator pt_operator_scatter_src;

/* aten::scatter.value_out */
typedef struct pt_scatter_value_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    pt_scalar value;
    pt_tensor *out;
} pt_scatter_value_args;
void pt_op_scatter_value(pt_context *ctx, const pt_scatter_value_args *a);
extern const pt_operator pt_operator_scatter_value;

/* aten::scatter.value_reduce_out */
typedef struct pt_scatter_value_reduce_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    pt_scalar value;
    const char *reduce;
    pt_tensor *out;
} pt_scatter_value_reduce_args;
void pt_op_scatter_value_reduce(pt_context *ctx, const pt_scatter_value_reduce_args *a);
extern const pt_operator pt_operator_scatter_value_reduce;

/* aten::scatter_add.out */
typedef struct pt_scatter_add_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    const pt_tensor *src;
    pt_tensor *out;
} pt_scatter_add_args;
void pt_op_scatter_add(pt_context *ctx, const pt_scatter_add_args *a);
extern const pt_operator pt_operator_scatter_add;

/* aten::scatter_reduce.two_out */
typedef struct pt_scatter_reduce_two_args {
    const pt_tensor *self;
    int64_t dim;
    const pt_tensor *index;
    const pt_tensor *src;
    const char *reduce;
    bool include_self;
    pt_tensor *out;
} pt_scatter_reduce_two_args;
void pt_op_scatter_reduce_two(pt_context *ctx, const pt_scatter_reduce_two_args *a);
extern const pt_operator pt_operator_scatter_reduce_two;

/* aten::_embedding_bag_forward_only.out */
typedef struct pt_embedding_bag_forward_only_args {
    const pt_tensor *weight;
    const pt_tensor *indices;
    const pt_tensor *offsets;
    bool scale_grad_by_freq;
    int64_t mode;
    bool sparse;
    const pt_tensor *per_sample_weights;
    bool include_last_offset;
    int64_t padding_idx;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
    pt_tensor *out3;
} pt_embedding_bag_forward_only_args;
void pt_op_embedding_bag_forward_only(pt_context *ctx, const pt_embedding_bag_forward_only_args *a);
extern const pt_operator pt_operator_embedding_bag_forward_only;

/* aten::embedding.out */
typedef struct pt_embedding_args {
    const pt_tensor *weight;
    const pt_tensor *indices;
    int64_t padding_idx;
    bool scale_grad_by_freq;
    bool sparse;
    pt_tensor *out;
} pt_embedding_args;
void pt_op_embedding(pt_context *ctx, const pt_embedding_args *a);
extern const pt_operator pt_operator_embedding;

/* aten::embedding_dense_backward.out */
typedef struct pt_embedding_dense_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *indices;
    int64_t num_weights;
    int64_t padding_idx;
    bool scale_grad_by_freq;
    pt_tensor *out;
} pt_embedding_dense_backward_args;
void pt_op_embedding_dense_backward(pt_context *ctx, const pt_embedding_dense_backward_args *a);
extern const pt_operator pt_operator_embedding_dense_backward;

/* aten::amax.out */
typedef struct pt_amax_args {
    const pt_tensor *self;
    pt_ints dim;
    bool keepdim;
    pt_tensor *out;
} pt_amax_args;
void pt_op_amax(pt_context *ctx, const pt_amax_args *a);
extern const pt_operator pt_operator_amax;

/* aten::amin.out */
typedef struct pt_amin_args {
    const pt_tensor *self;
    pt_ints dim;
    bool keepdim;
    pt_tensor *out;
} pt_amin_args;
void pt_op_amin(pt_context *ctx, const pt_amin_args *a);
extern const pt_operator pt_operator_amin;

/* aten::any.all_out */
typedef struct pt_any_all_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_any_all_args;
void pt_op_any_all(pt_context *ctx, const pt_any_all_args *a);
extern const pt_operator pt_operator_any_all;

/* aten::any.dims_out */
typedef struct pt_any_dims_args {
    const pt_tensor *self;
    pt_ints dim;
    bool keepdim;
    pt_tensor *out;
} pt_any_dims_args;
void pt_op_any_dims(pt_context *ctx, const pt_any_dims_args *a);
extern const pt_operator pt_operator_any_dims;

/* aten::any.out */
typedef struct pt_any_args {
    const pt_tensor *self;
    int64_t dim;
    bool keepdim;
    pt_tensor *out;
} pt_any_args;
void pt_op_any(pt_context *ctx, const pt_any_args *a);
extern const pt_operator pt_operator_any;

/* aten::argmax.out */
typedef struct pt_argmax_args {
    const pt_tensor *self;
    pt_scalar dim;
    bool keepdim;
    pt_tensor *out;
} pt_argmax_args;
void pt_op_argmax(pt_context *ctx, const pt_argmax_args *a);
extern const pt_operator pt_operator_argmax;

/* aten::argmin.out */
typedef struct pt_argmin_args {
    const pt_tensor *self;
    pt_scalar dim;
    bool keepdim;
    pt_tensor *out;
} pt_argmin_args;
void pt_op_argmin(pt_context *ctx, const pt_argmin_args *a);
extern const pt_operator pt_operator_argmin;

/* aten::max.dim_max */
typedef struct pt_max_dim_max_args {
    const pt_tensor *self;
    int64_t dim;
    bool keepdim;
    pt_tensor *max;
    pt_tensor *max_values;
} pt_max_dim_max_args;
void pt_op_max_dim_max(pt_context *ctx, const pt_max_dim_max_args *a);
extern const pt_operator pt_operator_max_dim_max;

/* aten::max.unary_out */
typedef struct pt_max_unary_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_max_unary_args;
void pt_op_max_unary(pt_context *ctx, const pt_max_unary_args *a);
extern const pt_operator pt_operator_max_unary;

/* aten::mean.dtype_out */
typedef struct pt_mean_dtype_args {
    const pt_tensor *self;
    pt_scalar dtype;
    pt_tensor *out;
} pt_mean_dtype_args;
void pt_op_mean_dtype(pt_context *ctx, const pt_mean_dtype_args *a);
extern const pt_operator pt_operator_mean_dtype;

/* aten::mean.out */
typedef struct pt_mean_args {
    const pt_tensor *self;
    pt_ints dim;
    bool keepdim;
    pt_scalar dtype;
    pt_tensor *out;
} pt_mean_args;
void pt_op_mean(pt_context *ctx, const pt_mean_args *a);
extern const pt_operator pt_operator_mean;

/* aten::min.dim_min */
typedef struct pt_min_dim_min_args {
    const pt_tensor *self;
    int64_t dim;
    bool keepdim;
    pt_tensor *min;
    pt_tensor *min_indices;
} pt_min_dim_min_args;
void pt_op_min_dim_min(pt_context *ctx, const pt_min_dim_min_args *a);
extern const pt_operator pt_operator_min_dim_min;

/* aten::min.unary_out */
typedef struct pt_min_unary_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_min_unary_args;
void pt_op_min_unary(pt_context *ctx, const pt_min_unary_args *a);
extern const pt_operator pt_operator_min_unary;

/* aten::prod.int_out */
typedef struct pt_prod_int_args {
    const pt_tensor *self;
    int64_t dim;
    bool keepdim;
    pt_scalar dtype;
    pt_tensor *out;
} pt_prod_int_args;
void pt_op_prod_int(pt_context *ctx, const pt_prod_int_args *a);
extern const pt_operator pt_operator_prod_int;

/* aten::prod.out */
typedef struct pt_prod_args {
    const pt_tensor *self;
    pt_scalar dtype;
    pt_tensor *out;
} pt_prod_args;
void pt_op_prod(pt_context *ctx, const pt_prod_args *a);
extern const pt_operator pt_operator_prod;

/* aten::sum.IntList_out */
typedef struct pt_sum_intlist_args {
    const pt_tensor *self;
    pt_ints dim;
    bool keepdim;
    pt_scalar dtype;
    pt_tensor *out;
} pt_sum_intlist_args;
void pt_op_sum_intlist(pt_context *ctx, const pt_sum_intlist_args *a);
extern const pt_operator pt_operator_sum_intlist;

/* aten::var.correction_out */
typedef struct pt_var_correction_args {
    const pt_tensor *self;
    pt_ints dim;
    pt_scalar correction;
    bool keepdim;
    pt_tensor *out;
} pt_var_correction_args;
void pt_op_var_correction(pt_context *ctx, const pt_var_correction_args *a);
extern const pt_operator pt_operator_var_correction;

/* aten::var.out */
typedef struct pt_var_args {
    const pt_tensor *self;
    pt_ints dim;
    bool unbiased;
    bool keepdim;
    pt_tensor *out;
} pt_var_args;
void pt_op_var(pt_context *ctx, const pt_var_args *a);
extern const pt_operator pt_operator_var;

/* aten::var_mean.correction_out */
typedef struct pt_var_mean_correction_args {
    const pt_tensor *self;
    pt_ints dim;
    pt_scalar correction;
    bool keepdim;
    pt_tensor *out0;
    pt_tensor *out1;
} pt_var_mean_correction_args;
void pt_op_var_mean_correction(pt_context *ctx, const pt_var_mean_correction_args *a);
extern const pt_operator pt_operator_var_mean_correction;

/* aten::cummax.out */
typedef struct pt_cummax_args {
    const pt_tensor *self;
    int64_t dim;
    pt_tensor *values;
    pt_tensor *indices;
} pt_cummax_args;
void pt_op_cummax(pt_context *ctx, const pt_cummax_args *a);
extern const pt_operator pt_operator_cummax;

/* aten::cummin.out */
typedef struct pt_cummin_args {
    const pt_tensor *self;
    int64_t dim;
    pt_tensor *values;
    pt_tensor *indices;
} pt_cummin_args;
void pt_op_cummin(pt_context *ctx, const pt_cummin_args *a);
extern const pt_operator pt_operator_cummin;

/* aten::cumprod.out */
typedef struct pt_cumprod_args {
    const pt_tensor *self;
    int64_t dim;
    pt_scalar dtype;
    pt_tensor *out;
} pt_cumprod_args;
void pt_op_cumprod(pt_context *ctx, const pt_cumprod_args *a);
extern const pt_operator pt_operator_cumprod;

/* aten::cumsum.out */
typedef struct pt_cumsum_args {
    const pt_tensor *self;
    int64_t dim;
    pt_scalar dtype;
    pt_tensor *out;
} pt_cumsum_args;
void pt_op_cumsum(pt_context *ctx, const pt_cumsum_args *a);
extern const pt_operator pt_operator_cumsum;

/* aten::logcumsumexp.out */
typedef struct pt_logcumsumexp_args {
    const pt_tensor *self;
    int64_t dim;
    pt_tensor *out;
} pt_logcumsumexp_args;
void pt_op_logcumsumexp(pt_context *ctx, const pt_logcumsumexp_args *a);
extern const pt_operator pt_operator_logcumsumexp;

/* aten::bucketize.Tensor_out */
typedef struct pt_bucketize_tensor_args {
    const pt_tensor *self;
    const pt_tensor *boundaries;
    bool out_int32;
    bool right;
    pt_tensor *out;
} pt_bucketize_tensor_args;
void pt_op_bucketize_tensor(pt_context *ctx, const pt_bucketize_tensor_args *a);
extern const pt_operator pt_operator_bucketize_tensor;

/* aten::histc.out */
typedef struct pt_histc_args {
    const pt_tensor *self;
    int64_t bins;
    pt_scalar min;
    pt_scalar max;
    pt_tensor *out;
} pt_histc_args;
void pt_op_histc(pt_context *ctx, const pt_histc_args *a);
extern const pt_operator pt_operator_histc;

/* aten::kthvalue.values */
typedef struct pt_kthvalue_values_args {
    const pt_tensor *self;
    int64_t k;
    int64_t dim;
    bool keepdim;
    pt_tensor *values;
    pt_tensor *indices;
} pt_kthvalue_values_args;
void pt_op_kthvalue_values(pt_context *ctx, const pt_kthvalue_values_args *a);
extern const pt_operator pt_operator_kthvalue_values;

/* aten::median.dim_values */
typedef struct pt_median_dim_values_args {
    const pt_tensor *self;
    int64_t dim;
    bool keepdim;
    pt_tensor *values;
    pt_tensor *indices;
} pt_median_dim_values_args;
void pt_op_median_dim_values(pt_context *ctx, const pt_median_dim_values_args *a);
extern const pt_operator pt_operator_median_dim_values;

/* aten::nanmedian.dim_values */
typedef struct pt_nanmedian_dim_values_args {
    const pt_tensor *self;
    int64_t dim;
    bool keepdim;
    pt_tensor *values;
    pt_tensor *indices;
} pt_nanmedian_dim_values_args;
void pt_op_nanmedian_dim_values(pt_context *ctx, const pt_nanmedian_dim_values_args *a);
extern const pt_operator pt_operator_nanmedian_dim_values;

/* aten::nanmedian.out */
typedef struct pt_nanmedian_args {
    const pt_tensor *self;
    pt_tensor *out;
} pt_nanmedian_args;
void pt_op_nanmedian(pt_context *ctx, const pt_nanmedian_args *a);
extern const pt_operator pt_operator_nanmedian;

/* aten::searchsorted.Tensor_out */
typedef struct pt_searchsorted_tensor_args {
    const pt_tensor *sorted_sequence;
    const pt_tensor *self;
    bool out_int32;
    bool right;
    const char *side;
    const pt_tensor *sorter;
    pt_tensor *out;
} pt_searchsorted_tensor_args;
void pt_op_searchsorted_tensor(pt_context *ctx, const pt_searchsorted_tensor_args *a);
extern const pt_operator pt_operator_searchsorted_tensor;

/* aten::sort.values */
typedef struct pt_sort_values_args {
    const pt_tensor *self;
    int64_t dim;
    bool descending;
    pt_tensor *values;
    pt_tensor *indices;
} pt_sort_values_args;
void pt_op_sort_values(pt_context *ctx, const pt_sort_values_args *a);
extern const pt_operator pt_operator_sort_values;

/* aten::sort.values_stable */
typedef struct pt_sort_values_stable_args {
    const pt_tensor *self;
    pt_scalar stable;
    int64_t dim;
    bool descending;
    pt_tensor *values;
    pt_tensor *indices;
} pt_sort_values_stable_args;
void pt_op_sort_values_stable(pt_context *ctx, const pt_sort_values_stable_args *a);
extern const pt_operator pt_operator_sort_values_stable;

/* aten::topk.values */
typedef struct pt_topk_values_args {
    const pt_tensor *self;
    int64_t k;
    int64_t dim;
    bool largest;
    bool sorted;
    pt_tensor *values;
    pt_tensor *indices;
} pt_topk_values_args;
void pt_op_topk_values(pt_context *ctx, const pt_topk_values_args *a);
extern const pt_operator pt_operator_topk_values;

/* aten::_cdist_forward.out */
typedef struct pt_cdist_forward_args {
    const pt_tensor *x1;
    const pt_tensor *x2;
    double p;
    pt_scalar compute_mode;
    pt_tensor *out;
} pt_cdist_forward_args;
void pt_op_cdist_forward(pt_context *ctx, const pt_cdist_forward_args *a);
extern const pt_operator pt_operator_cdist_forward;

/* aten::_pdist_forward.out */
typedef struct pt_pdist_forward_args {
    const pt_tensor *self;
    double p;
    pt_tensor *out;
} pt_pdist_forward_args;
void pt_op_pdist_forward(pt_context *ctx, const pt_pdist_forward_args *a);
extern const pt_operator pt_operator_pdist_forward;

/* aten::dist.out */
typedef struct pt_dist_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_scalar p;
    pt_tensor *out;
} pt_dist_args;
void pt_op_dist(pt_context *ctx, const pt_dist_args *a);
extern const pt_operator pt_operator_dist;

/* aten::_fft_c2c.out */
typedef struct pt_fft_c2c_args {
    const pt_tensor *self;
    pt_ints dim;
    int64_t normalization;
    bool forward;
    pt_tensor *out;
} pt_fft_c2c_args;
void pt_op_fft_c2c(pt_context *ctx, const pt_fft_c2c_args *a);
extern const pt_operator pt_operator_fft_c2c;

/* aten::_fft_c2r.out */
typedef struct pt_fft_c2r_args {
    const pt_tensor *self;
    pt_ints dim;
    int64_t normalization;
    int64_t last_dim_size;
    pt_tensor *out;
} pt_fft_c2r_args;
void pt_op_fft_c2r(pt_context *ctx, const pt_fft_c2r_args *a);
extern const pt_operator pt_operator_fft_c2r;

/* aten::_fft_r2c.out */
typedef struct pt_fft_r2c_args {
    const pt_tensor *self;
    pt_ints dim;
    int64_t normalization;
    bool onesided;
    pt_tensor *out;
} pt_fft_r2c_args;
void pt_op_fft_r2c(pt_context *ctx, const pt_fft_r2c_args *a);
extern const pt_operator pt_operator_fft_r2c;

/* aten::_log_softmax.out */
typedef struct pt_log_softmax_args {
    const pt_tensor *self;
    int64_t dim;
    bool half_to_float;
    pt_tensor *out;
} pt_log_softmax_args;
void pt_op_log_softmax(pt_context *ctx, const pt_log_softmax_args *a);
extern const pt_operator pt_operator_log_softmax;

/* aten::_softmax.out */
typedef struct pt_softmax_args {
    const pt_tensor *self;
    int64_t dim;
    bool half_to_float;
    pt_tensor *out;
} pt_softmax_args;
void pt_op_softmax(pt_context *ctx, const pt_softmax_args *a);
extern const pt_operator pt_operator_softmax;

/* aten::_native_batch_norm_legit.no_stats_out */
typedef struct pt_native_batch_norm_legit_no_stats_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    bool training;
    double momentum;
    double eps;
    pt_tensor *out;
    pt_tensor *save_mean;
    pt_tensor *save_invstd;
} pt_native_batch_norm_legit_no_stats_args;
void pt_op_native_batch_norm_legit_no_stats(pt_context *ctx, const pt_native_batch_norm_legit_no_stats_args *a);
extern const pt_operator pt_operator_native_batch_norm_legit_no_stats;

/* aten::_native_batch_norm_legit.out */
typedef struct pt_native_batch_norm_legit_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_tensor *running_mean;
    pt_tensor *running_var;
    bool training;
    double momentum;
    double eps;
    pt_tensor *out;
    pt_tensor *save_mean;
    pt_tensor *save_invstd;
} pt_native_batch_norm_legit_args;
void pt_op_native_batch_norm_legit(pt_context *ctx, const pt_native_batch_norm_legit_args *a);
extern const pt_operator pt_operator_native_batch_norm_legit;

/* aten::_native_batch_norm_legit_no_training.out */
typedef struct pt_native_batch_norm_legit_no_training_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    const pt_tensor *running_mean;
    const pt_tensor *running_var;
    double momentum;
    double eps;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
} pt_native_batch_norm_legit_no_training_args;
void pt_op_native_batch_norm_legit_no_training(pt_context *ctx, const pt_native_batch_norm_legit_no_training_args *a);
extern const pt_operator pt_operator_native_batch_norm_legit_no_training;

/* aten::native_batch_norm.out */
typedef struct pt_native_batch_norm_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    const pt_tensor *running_mean;
    const pt_tensor *running_var;
    bool training;
    double momentum;
    double eps;
    pt_tensor *out;
    pt_tensor *save_mean;
    pt_tensor *save_invstd;
} pt_native_batch_norm_args;
void pt_op_native_batch_norm(pt_context *ctx, const pt_native_batch_norm_args *a);
extern const pt_operator pt_operator_native_batch_norm;

/* aten::native_batch_norm_backward.out */
typedef struct pt_native_batch_norm_backward_args {
    const pt_tensor *grad_out;
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *running_mean;
    const pt_tensor *running_var;
    const pt_tensor *save_mean;
    const pt_tensor *save_invstd;
    bool train;
    double eps;
    pt_mask output_mask;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
} pt_native_batch_norm_backward_args;
void pt_op_native_batch_norm_backward(pt_context *ctx, const pt_native_batch_norm_backward_args *a);
extern const pt_operator pt_operator_native_batch_norm_backward;

/* aten::native_group_norm.out */
typedef struct pt_native_group_norm_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    int64_t N;
    int64_t C;
    int64_t HxW;
    int64_t group;
    double eps;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
} pt_native_group_norm_args;
void pt_op_native_group_norm(pt_context *ctx, const pt_native_group_norm_args *a);
extern const pt_operator pt_operator_native_group_norm;

/* aten::native_group_norm_backward.out */
typedef struct pt_native_group_norm_backward_args {
    const pt_tensor *grad_out;
    const pt_tensor *input;
    const pt_tensor *mean;
    const pt_tensor *rstd;
    const pt_tensor *weight;
    int64_t N;
    int64_t C;
    int64_t HxW;
    int64_t group;
    pt_mask output_mask;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
} pt_native_group_norm_backward_args;
void pt_op_native_group_norm_backward(pt_context *ctx, const pt_native_group_norm_backward_args *a);
extern const pt_operator pt_operator_native_group_norm_backward;

/* aten::native_layer_norm.out */
typedef struct pt_native_layer_norm_args {
    const pt_tensor *input;
    pt_ints normalized_shape;
    const pt_tensor *weight;
    const pt_tensor *bias;
    double eps;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
} pt_native_layer_norm_args;
void pt_op_native_layer_norm(pt_context *ctx, const pt_native_layer_norm_args *a);
extern const pt_operator pt_operator_native_layer_norm;

/* aten::native_layer_norm_backward.out */
typedef struct pt_native_layer_norm_backward_args {
    const pt_tensor *grad_out;
    const pt_tensor *input;
    pt_ints normalized_shape;
    const pt_tensor *mean;
    const pt_tensor *rstd;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_mask output_mask;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
} pt_native_layer_norm_backward_args;
void pt_op_native_layer_norm_backward(pt_context *ctx, const pt_native_layer_norm_backward_args *a);
extern const pt_operator pt_operator_native_layer_norm_backward;

/* aten::_adaptive_avg_pool2d.out */
typedef struct pt_adaptive_avg_pool2d_args {
    const pt_tensor *self;
    pt_ints output_size;
    pt_tensor *out;
} pt_adaptive_avg_pool2d_args;
void pt_op_adaptive_avg_pool2d(pt_context *ctx, const pt_adaptive_avg_pool2d_args *a);
extern const pt_operator pt_operator_adaptive_avg_pool2d;

/* aten::_adaptive_avg_pool2d_backward.out */
typedef struct pt_adaptive_avg_pool2d_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    pt_tensor *out;
} pt_adaptive_avg_pool2d_backward_args;
void pt_op_adaptive_avg_pool2d_backward(pt_context *ctx, const pt_adaptive_avg_pool2d_backward_args *a);
extern const pt_operator pt_operator_adaptive_avg_pool2d_backward;

/* aten::_adaptive_avg_pool3d.out */
typedef struct pt_adaptive_avg_pool3d_args {
    const pt_tensor *self;
    pt_ints output_size;
    pt_tensor *out;
} pt_adaptive_avg_pool3d_args;
void pt_op_adaptive_avg_pool3d(pt_context *ctx, const pt_adaptive_avg_pool3d_args *a);
extern const pt_operator pt_operator_adaptive_avg_pool3d;

/* aten::adaptive_max_pool2d.out */
typedef struct pt_adaptive_max_pool2d_args {
    const pt_tensor *self;
    pt_ints output_size;
    pt_tensor *out;
    pt_tensor *indices;
} pt_adaptive_max_pool2d_args;
void pt_op_adaptive_max_pool2d(pt_context *ctx, const pt_adaptive_max_pool2d_args *a);
extern const pt_operator pt_operator_adaptive_max_pool2d;

/* aten::adaptive_max_pool3d.out */
typedef struct pt_adaptive_max_pool3d_args {
    const pt_tensor *self;
    pt_ints output_size;
    pt_tensor *out;
    pt_tensor *indices;
} pt_adaptive_max_pool3d_args;
void pt_op_adaptive_max_pool3d(pt_context *ctx, const pt_adaptive_max_pool3d_args *a);
extern const pt_operator pt_operator_adaptive_max_pool3d;

/* aten::avg_pool2d.out */
typedef struct pt_avg_pool2d_args {
    const pt_tensor *self;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    bool ceil_mode;
    bool count_include_pad;
    pt_scalar divisor_override;
    pt_tensor *out;
} pt_avg_pool2d_args;
void pt_op_avg_pool2d(pt_context *ctx, const pt_avg_pool2d_args *a);
extern const pt_operator pt_operator_avg_pool2d;

/* aten::avg_pool2d_backward.grad_input */
typedef struct pt_avg_pool2d_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    bool ceil_mode;
    bool count_include_pad;
    pt_scalar divisor_override;
    pt_tensor *grad_input;
} pt_avg_pool2d_backward_args;
void pt_op_avg_pool2d_backward(pt_context *ctx, const pt_avg_pool2d_backward_args *a);
extern const pt_operator pt_operator_avg_pool2d_backward;

/* aten::avg_pool3d.out */
typedef struct pt_avg_pool3d_args {
    const pt_tensor *self;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    bool ceil_mode;
    bool count_include_pad;
    pt_scalar divisor_override;
    pt_tensor *out;
} pt_avg_pool3d_args;
void pt_op_avg_pool3d(pt_context *ctx, const pt_avg_pool3d_args *a);
extern const pt_operator pt_operator_avg_pool3d;

/* aten::col2im.out */
typedef struct pt_col2im_args {
    const pt_tensor *self;
    pt_ints output_size;
    pt_ints kernel_size;
    pt_ints dilation;
    pt_ints padding;
    pt_ints stride;
    pt_tensor *out;
} pt_col2im_args;
void pt_op_col2im(pt_context *ctx, const pt_col2im_args *a);
extern const pt_operator pt_operator_col2im;

/* aten::max_pool2d_with_indices.out */
typedef struct pt_max_pool2d_with_indices_args {
    const pt_tensor *self;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    pt_tensor *out;
    pt_tensor *indices;
} pt_max_pool2d_with_indices_args;
void pt_op_max_pool2d_with_indices(pt_context *ctx, const pt_max_pool2d_with_indices_args *a);
extern const pt_operator pt_operator_max_pool2d_with_indices;

/* aten::max_pool2d_with_indices_backward.grad_input */
typedef struct pt_max_pool2d_with_indices_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    const pt_tensor *indices;
    pt_tensor *grad_input;
} pt_max_pool2d_with_indices_backward_args;
void pt_op_max_pool2d_with_indices_backward(pt_context *ctx, const pt_max_pool2d_with_indices_backward_args *a);
extern const pt_operator pt_operator_max_pool2d_with_indices_backward;

/* aten::max_pool3d_with_indices.out */
typedef struct pt_max_pool3d_with_indices_args {
    const pt_tensor *self;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    pt_tensor *out;
    pt_tensor *indices;
} pt_max_pool3d_with_indices_args;
void pt_op_max_pool3d_with_indices(pt_context *ctx, const pt_max_pool3d_with_indices_args *a);
extern const pt_operator pt_operator_max_pool3d_with_indices;

/* aten::_upsample_bilinear2d_aa.out */
typedef struct pt_upsample_bilinear2d_aa_args {
    const pt_tensor *self;
    pt_ints output_size;
    bool align_corners;
    pt_scalar scales_h;
    pt_scalar scales_w;
    pt_tensor *out;
} pt_upsample_bilinear2d_aa_args;
void pt_op_upsample_bilinear2d_aa(pt_context *ctx, const pt_upsample_bilinear2d_aa_args *a);
extern const pt_operator pt_operator_upsample_bilinear2d_aa;

/* aten::grid_sampler_2d.out */
typedef struct pt_grid_sampler_2d_args {
    const pt_tensor *input;
    const pt_tensor *grid;
    int64_t interpolation_mode;
    int64_t padding_mode;
    bool align_corners;
    pt_tensor *out;
} pt_grid_sampler_2d_args;
void pt_op_grid_sampler_2d(pt_context *ctx, const pt_grid_sampler_2d_args *a);
extern const pt_operator pt_operator_grid_sampler_2d;

/* aten::grid_sampler_3d.out */
typedef struct pt_grid_sampler_3d_args {
    const pt_tensor *input;
    const pt_tensor *grid;
    int64_t interpolation_mode;
    int64_t padding_mode;
    bool align_corners;
    pt_tensor *out;
} pt_grid_sampler_3d_args;
void pt_op_grid_sampler_3d(pt_context *ctx, const pt_grid_sampler_3d_args *a);
extern const pt_operator pt_operator_grid_sampler_3d;

/* aten::upsample_bilinear2d.vec_out */
typedef struct pt_upsample_bilinear2d_vec_args {
    const pt_tensor *input;
    pt_ints output_size;
    bool align_corners;
    pt_doubles scale_factors;
    pt_tensor *out;
} pt_upsample_bilinear2d_vec_args;
void pt_op_upsample_bilinear2d_vec(pt_context *ctx, const pt_upsample_bilinear2d_vec_args *a);
extern const pt_operator pt_operator_upsample_bilinear2d_vec;

/* aten::upsample_nearest2d.vec_out */
typedef struct pt_upsample_nearest2d_vec_args {
    const pt_tensor *input;
    pt_ints output_size;
    pt_doubles scale_factors;
    pt_tensor *out;
} pt_upsample_nearest2d_vec_args;
void pt_op_upsample_nearest2d_vec(pt_context *ctx, const pt_upsample_nearest2d_vec_args *a);
extern const pt_operator pt_operator_upsample_nearest2d_vec;

/* aten::addbmm.out */
typedef struct pt_addbmm_args {
    const pt_tensor *self;
    const pt_tensor *batch1;
    const pt_tensor *batch2;
    pt_scalar beta;
    pt_scalar alpha;
    pt_tensor *out;
} pt_addbmm_args;
void pt_op_addbmm(pt_context *ctx, const pt_addbmm_args *a);
extern const pt_operator pt_operator_addbmm;

/* aten::addmm.out */
typedef struct pt_addmm_args {
    const pt_tensor *self;
    const pt_tensor *mat1;
    const pt_tensor *mat2;
    pt_scalar beta;
    pt_scalar alpha;
    pt_tensor *out;
} pt_addmm_args;
void pt_op_addmm(pt_context *ctx, const pt_addmm_args *a);
extern const pt_operator pt_operator_addmm;

/* aten::addmv.out */
typedef struct pt_addmv_args {
    const pt_tensor *self;
    const pt_tensor *mat;
    const pt_tensor *vec;
    pt_scalar beta;
    pt_scalar alpha;
    pt_tensor *out;
} pt_addmv_args;
void pt_op_addmv(pt_context *ctx, const pt_addmv_args *a);
extern const pt_operator pt_operator_addmv;

/* aten::bmm.out */
typedef struct pt_bmm_args {
    const pt_tensor *self;
    const pt_tensor *mat2;
    pt_tensor *out;
} pt_bmm_args;
void pt_op_bmm(pt_context *ctx, const pt_bmm_args *a);
extern const pt_operator pt_operator_bmm;

/* aten::linear.out */
typedef struct pt_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_tensor *out;
} pt_linear_args;
void pt_op_linear(pt_context *ctx, const pt_linear_args *a);
extern const pt_operator pt_operator_linear;

/* aten::mm.out */
typedef struct pt_mm_args {
    const pt_tensor *self;
    const pt_tensor *mat2;
    pt_tensor *out;
} pt_mm_args;
void pt_op_mm(pt_context *ctx, const pt_mm_args *a);
extern const pt_operator pt_operator_mm;

/* quantized_decomposed::add.out */
typedef struct pt_quantized_add_args {
    const pt_tensor *a;
    double a_scale;
    int64_t a_zero_point;
    int64_t a_quant_min;
    int64_t a_quant_max;
    const pt_tensor *b;
    double b_scale;
    int64_t b_zero_point;
    int64_t b_quant_min;
    int64_t b_quant_max;
    double out_scale;
    int64_t out_zero_point;
    int64_t out_quant_min;
    int64_t out_quant_max;
    pt_tensor *out;
} pt_quantized_add_args;
void pt_op_quantized_add(pt_context *ctx, const pt_quantized_add_args *a);
extern const pt_operator pt_operator_quantized_add;

/* quantized_decomposed::choose_qparams.Tensor_out */
typedef struct pt_quantized_choose_qparams_tensor_args {
    const pt_tensor *input;
    int64_t quant_min;
    int64_t quant_max;
    double eps;
    int64_t dtype;
    pt_tensor *scale_out;
    pt_tensor *zero_point_out;
} pt_quantized_choose_qparams_tensor_args;
void pt_op_quantized_choose_qparams_tensor(pt_context *ctx, const pt_quantized_choose_qparams_tensor_args *a);
extern const pt_operator pt_operator_quantized_choose_qparams_tensor;

/* quantized_decomposed::choose_qparams_per_token_asymmetric.out */
typedef struct pt_quantized_choose_qparams_per_token_asymmetric_args {
    const pt_tensor *input;
    int64_t dtype;
    pt_tensor *scale_out;
    pt_tensor *zero_point_out;
} pt_quantized_choose_qparams_per_token_asymmetric_args;
void pt_op_quantized_choose_qparams_per_token_asymmetric(pt_context *ctx, const pt_quantized_choose_qparams_per_token_asymmetric_args *a);
extern const pt_operator pt_operator_quantized_choose_qparams_per_token_asymmetric;

/* quantized_decomposed::dequantize_per_channel.out */
typedef struct pt_quantized_dequantize_per_channel_args {
    const pt_tensor *input;
    const pt_tensor *scales;
    const pt_tensor *zero_points;
    int64_t axis;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_scalar out_dtype;
    pt_tensor *out;
} pt_quantized_dequantize_per_channel_args;
void pt_op_quantized_dequantize_per_channel(pt_context *ctx, const pt_quantized_dequantize_per_channel_args *a);
extern const pt_operator pt_operator_quantized_dequantize_per_channel;

/* quantized_decomposed::dequantize_per_tensor.Tensor_out */
typedef struct pt_quantized_dequantize_per_tensor_tensor_args {
    const pt_tensor *input;
    const pt_tensor *scale;
    const pt_tensor *zero_point;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_scalar out_dtype;
    pt_tensor *out;
} pt_quantized_dequantize_per_tensor_tensor_args;
void pt_op_quantized_dequantize_per_tensor_tensor(pt_context *ctx, const pt_quantized_dequantize_per_tensor_tensor_args *a);
extern const pt_operator pt_operator_quantized_dequantize_per_tensor_tensor;

/* quantized_decomposed::dequantize_per_tensor.out */
typedef struct pt_quantized_dequantize_per_tensor_args {
    const pt_tensor *input;
    double scale;
    int64_t zero_point;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_scalar out_dtype;
    pt_tensor *out;
} pt_quantized_dequantize_per_tensor_args;
void pt_op_quantized_dequantize_per_tensor(pt_context *ctx, const pt_quantized_dequantize_per_tensor_args *a);
extern const pt_operator pt_operator_quantized_dequantize_per_tensor;

/* quantized_decomposed::dequantize_per_token.out */
typedef struct pt_quantized_dequantize_per_token_args {
    const pt_tensor *input;
    const pt_tensor *scales;
    const pt_tensor *zero_points;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    int64_t output_dtype;
    pt_tensor *out;
} pt_quantized_dequantize_per_token_args;
void pt_op_quantized_dequantize_per_token(pt_context *ctx, const pt_quantized_dequantize_per_token_args *a);
extern const pt_operator pt_operator_quantized_dequantize_per_token;

/* quantized_decomposed::quantize_per_channel.out */
typedef struct pt_quantized_quantize_per_channel_args {
    const pt_tensor *input;
    const pt_tensor *scales;
    const pt_tensor *zero_points;
    int64_t axis;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_tensor *out;
} pt_quantized_quantize_per_channel_args;
void pt_op_quantized_quantize_per_channel(pt_context *ctx, const pt_quantized_quantize_per_channel_args *a);
extern const pt_operator pt_operator_quantized_quantize_per_channel;

/* quantized_decomposed::quantize_per_tensor.Tensor_out */
typedef struct pt_quantized_quantize_per_tensor_tensor_args {
    const pt_tensor *input;
    const pt_tensor *scale;
    const pt_tensor *zero_point;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_tensor *out;
} pt_quantized_quantize_per_tensor_tensor_args;
void pt_op_quantized_quantize_per_tensor_tensor(pt_context *ctx, const pt_quantized_quantize_per_tensor_tensor_args *a);
extern const pt_operator pt_operator_quantized_quantize_per_tensor_tensor;

/* quantized_decomposed::quantize_per_tensor.out */
typedef struct pt_quantized_quantize_per_tensor_args {
    const pt_tensor *input;
    double scale;
    int64_t zero_point;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_tensor *out;
} pt_quantized_quantize_per_tensor_args;
void pt_op_quantized_quantize_per_tensor(pt_context *ctx, const pt_quantized_quantize_per_tensor_args *a);
extern const pt_operator pt_operator_quantized_quantize_per_tensor;

/* quantized_decomposed::quantize_per_token.out */
typedef struct pt_quantized_quantize_per_token_args {
    const pt_tensor *input;
    const pt_tensor *scales;
    const pt_tensor *zero_points;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_tensor *out;
} pt_quantized_quantize_per_token_args;
void pt_op_quantized_quantize_per_token(pt_context *ctx, const pt_quantized_quantize_per_token_args *a);
extern const pt_operator pt_operator_quantized_quantize_per_token;

/* pteron::dynamic_linear.out */
typedef struct pt_dynamic_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scales;
    const pt_tensor *zero_points;
    const pt_tensor *sums;
    const pt_tensor *bias;
    int64_t depth;
    int64_t bits;
    int64_t block;
    int64_t panel;
    bool per_token;
    double eps;
    const pt_tensor *residual;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_dynamic_linear_args;
void pt_op_dynamic_linear(pt_context *ctx, const pt_dynamic_linear_args *a);
extern const pt_operator pt_operator_dynamic_linear;

/* pteron::packed_linear.out */
typedef struct pt_packed_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    const pt_tensor *bias;
    int64_t bits;
    pt_tensor *out;
} pt_packed_linear_args;
void pt_op_packed_linear(pt_context *ctx, const pt_packed_linear_args *a);
extern const pt_operator pt_operator_packed_linear;

/* quantized_decomposed::embedding_2bit.dtype_out */
typedef struct pt_quantized_embedding_2bit_dtype_args {
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    int64_t weight_quant_min;
    int64_t weight_quant_max;
    const pt_tensor *indices;
    pt_scalar dtype;
    pt_tensor *out;
} pt_quantized_embedding_2bit_dtype_args;
void pt_op_quantized_embedding_2bit_dtype(pt_context *ctx, const pt_quantized_embedding_2bit_dtype_args *a);
extern const pt_operator pt_operator_quantized_embedding_2bit_dtype;

/* quantized_decomposed::embedding_2bit.out */
typedef struct pt_quantized_embedding_2bit_args {
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    int64_t weight_quant_min;
    int64_t weight_quant_max;
    const pt_tensor *indices;
    pt_tensor *out;
} pt_quantized_embedding_2bit_args;
void pt_op_quantized_embedding_2bit(pt_context *ctx, const pt_quantized_embedding_2bit_args *a);
extern const pt_operator pt_operator_quantized_embedding_2bit;

/* quantized_decomposed::embedding_4bit.dtype_out */
typedef struct pt_quantized_embedding_4bit_dtype_args {
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    int64_t weight_quant_min;
    int64_t weight_quant_max;
    const pt_tensor *indices;
    pt_scalar dtype;
    pt_tensor *out;
} pt_quantized_embedding_4bit_dtype_args;
void pt_op_quantized_embedding_4bit_dtype(pt_context *ctx, const pt_quantized_embedding_4bit_dtype_args *a);
extern const pt_operator pt_operator_quantized_embedding_4bit_dtype;

/* quantized_decomposed::embedding_4bit.out */
typedef struct pt_quantized_embedding_4bit_args {
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    int64_t weight_quant_min;
    int64_t weight_quant_max;
    const pt_tensor *indices;
    pt_tensor *out;
} pt_quantized_embedding_4bit_args;
void pt_op_quantized_embedding_4bit(pt_context *ctx, const pt_quantized_embedding_4bit_args *a);
extern const pt_operator pt_operator_quantized_embedding_4bit;

/* quantized_decomposed::embedding_byte.dtype_out */
typedef struct pt_quantized_embedding_byte_dtype_args {
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    int64_t weight_quant_min;
    int64_t weight_quant_max;
    const pt_tensor *indices;
    pt_scalar dtype;
    pt_tensor *out;
} pt_quantized_embedding_byte_dtype_args;
void pt_op_quantized_embedding_byte_dtype(pt_context *ctx, const pt_quantized_embedding_byte_dtype_args *a);
extern const pt_operator pt_operator_quantized_embedding_byte_dtype;

/* quantized_decomposed::embedding_byte.out */
typedef struct pt_quantized_embedding_byte_args {
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    int64_t weight_quant_min;
    int64_t weight_quant_max;
    const pt_tensor *indices;
    pt_tensor *out;
} pt_quantized_embedding_byte_args;
void pt_op_quantized_embedding_byte(pt_context *ctx, const pt_quantized_embedding_byte_args *a);
extern const pt_operator pt_operator_quantized_embedding_byte;

/* quantized_decomposed::mixed_linear.out */
typedef struct pt_quantized_mixed_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    pt_scalar dtype;
    pt_tensor *out;
} pt_quantized_mixed_linear_args;
void pt_op_quantized_mixed_linear(pt_context *ctx, const pt_quantized_mixed_linear_args *a);
extern const pt_operator pt_operator_quantized_mixed_linear;

/* quantized_decomposed::mixed_mm.out */
typedef struct pt_quantized_mixed_mm_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *weight_scales;
    const pt_tensor *weight_zero_points;
    pt_tensor *out;
} pt_quantized_mixed_mm_args;
void pt_op_quantized_mixed_mm(pt_context *ctx, const pt_quantized_mixed_mm_args *a);
extern const pt_operator pt_operator_quantized_mixed_mm;

/* pteron::banded_convolution.out */
typedef struct pt_banded_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    int64_t features;
    int64_t layout;
    int64_t panel;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t groups;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_banded_convolution_args;
void pt_op_banded_convolution(pt_context *ctx, const pt_banded_convolution_args *a);
extern const pt_operator pt_operator_banded_convolution;

/* pteron::chained_convolution.out */
typedef struct pt_chained_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    int64_t features;
    int64_t layout;
    int64_t panel;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t groups;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    const pt_tensor *next_weight;
    const pt_tensor *next_bias;
    pt_ints next_kernel_size;
    pt_ints next_stride;
    pt_ints next_padding;
    pt_scalar next_min;
    pt_scalar next_max;
    int64_t next_activation;
    pt_tensor *out;
} pt_chained_convolution_args;
void pt_op_chained_convolution(pt_context *ctx, const pt_chained_convolution_args *a);
extern const pt_operator pt_operator_chained_convolution;

/* pteron::fused_avg_pool.out */
typedef struct pt_fused_avg_pool_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    int64_t divisor;
    pt_tensor *out;
} pt_fused_avg_pool_args;
void pt_op_fused_avg_pool(pt_context *ctx, const pt_fused_avg_pool_args *a);
extern const pt_operator pt_operator_fused_avg_pool;

/* pteron::fused_convolution.out */
typedef struct pt_fused_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    const pt_tensor *residual;
    int64_t features;
    int64_t layout;
    int64_t panel;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t groups;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_fused_convolution_args;
void pt_op_fused_convolution(pt_context *ctx, const pt_fused_convolution_args *a);
extern const pt_operator pt_operator_fused_convolution;

/* pteron::fused_linear.out */
typedef struct pt_fused_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    const pt_tensor *residual;
    int64_t features;
    int64_t layout;
    int64_t panel;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_fused_linear_args;
void pt_op_fused_linear(pt_context *ctx, const pt_fused_linear_args *a);
extern const pt_operator pt_operator_fused_linear;

/* pteron::fused_max_pool.out */
typedef struct pt_fused_max_pool_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    pt_tensor *out;
} pt_fused_max_pool_args;
void pt_op_fused_max_pool(pt_context *ctx, const pt_fused_max_pool_args *a);
extern const pt_operator pt_operator_fused_max_pool;

/* pteron::half_convolution.out */
typedef struct pt_half_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scale;
    const pt_tensor *bias;
    const pt_tensor *residual;
    int64_t features;
    int64_t panel;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t groups;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_half_convolution_args;
void pt_op_half_convolution(pt_context *ctx, const pt_half_convolution_args *a);
extern const pt_operator pt_operator_half_convolution;

/* pteron::half_linear.out */
typedef struct pt_half_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scale;
    const pt_tensor *bias;
    const pt_tensor *residual;
    int64_t features;
    int64_t panel;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_half_linear_args;
void pt_op_half_linear(pt_context *ctx, const pt_half_linear_args *a);
extern const pt_operator pt_operator_half_linear;

/* pteron::sparse_linear.out */
typedef struct pt_sparse_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *columns;
    const pt_tensor *ends;
    const pt_tensor *bias;
    pt_tensor *out;
} pt_sparse_linear_args;
void pt_op_sparse_linear(pt_context *ctx, const pt_sparse_linear_args *a);
extern const pt_operator pt_operator_sparse_linear;

/* pteron::transposed_convolution.out */
typedef struct pt_transposed_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    const pt_tensor *residual;
    int64_t features;
    int64_t layout;
    int64_t panel;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints output_padding;
    int64_t groups;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_transposed_convolution_args;
void pt_op_transposed_convolution(pt_context *ctx, const pt_transposed_convolution_args *a);
extern const pt_operator pt_operator_transposed_convolution;

/* pteron::winograd_activated.out */
typedef struct pt_winograd_activated_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    const pt_tensor *residual;
    int64_t features;
    int64_t layout;
    int64_t panel;
    pt_ints padding;
    const pt_tensor *transformed;
    int64_t tile;
    pt_scalar min;
    pt_scalar max;
    int64_t activation;
    pt_tensor *out;
} pt_winograd_activated_args;
void pt_op_winograd_activated(pt_context *ctx, const pt_winograd_activated_args *a);
extern const pt_operator pt_operator_winograd_activated;

/* pteron::winograd_convolution.out */
typedef struct pt_winograd_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    const pt_tensor *residual;
    int64_t features;
    int64_t layout;
    int64_t panel;
    pt_ints padding;
    const pt_tensor *transformed;
    int64_t tile;
    pt_scalar min;
    pt_scalar max;
    pt_tensor *out;
} pt_winograd_convolution_args;
void pt_op_winograd_convolution(pt_context *ctx, const pt_winograd_convolution_args *a);
extern const pt_operator pt_operator_winograd_convolution;

/* pteron::fused_elementwise.out */
typedef struct pt_fused_elementwise_args {
    pt_tensors inputs;
    pt_ints steps;
    pt_doubles numbers;
    pt_tensor *out;
} pt_fused_elementwise_args;
void pt_op_fused_elementwise(pt_context *ctx, const pt_fused_elementwise_args *a);
extern const pt_operator pt_operator_fused_elementwise;

/* pteron::attention.out */
typedef struct pt_attention_args {
    const pt_tensor *query;
    const pt_tensor *key;
    const pt_tensor *value;
    const pt_tensor *mask;
    double scale;
    double fill;
    bool safe;
    pt_tensor *out;
} pt_attention_args;
void pt_op_attention(pt_context *ctx, const pt_attention_args *a);
extern const pt_operator pt_operator_attention;

/* pteron::cached_attention.out */
typedef struct pt_cached_attention_args {
    const pt_tensor *query;
    const pt_tensor *key;
    const pt_tensor *value;
    pt_tensor *key_cache;
    pt_tensor *value_cache;
    const pt_tensor *positions;
    pt_ints dims;
    const pt_tensor *mask;
    double scale;
    double fill;
    bool safe;
    bool keep;
    pt_tensor *out;
} pt_cached_attention_args;
void pt_op_cached_attention(pt_context *ctx, const pt_cached_attention_args *a);
extern const pt_operator pt_operator_cached_attention;

/* pteron::layer_norm.out */
typedef struct pt_layer_norm_args {
    const pt_tensor *input;
    const pt_tensor *residual;
    const pt_tensor *weight;
    const pt_tensor *bias;
    double eps;
    pt_tensor *out;
} pt_layer_norm_args;
void pt_op_layer_norm(pt_context *ctx, const pt_layer_norm_args *a);
extern const pt_operator pt_operator_layer_norm;

/* pteron::rms_norm.out */
typedef struct pt_rms_norm_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    double eps;
    pt_tensor *out;
} pt_rms_norm_args;
void pt_op_rms_norm(pt_context *ctx, const pt_rms_norm_args *a);
extern const pt_operator pt_operator_rms_norm;

/* pteron::rotary.out */
typedef struct pt_rotary_args {
    const pt_tensor *input;
    const pt_tensor *cos;
    const pt_tensor *sin;
    bool interleaved;
    pt_tensor *out;
} pt_rotary_args;
void pt_op_rotary(pt_context *ctx, const pt_rotary_args *a);
extern const pt_operator pt_operator_rotary;

/* llama::custom_quantized_sdpa.out */
typedef struct pt_custom_quantized_sdpa_args {
    const pt_tensor *query;
    const pt_tensor *key;
    const pt_tensor *value;
    int64_t start_pos;
    const pt_tensor *attn_mask;
    double drpout_p;
    bool is_causal;
    pt_scalar scale;
    const pt_tensor *q_zero_points;
    const pt_tensor *q_scales;
    const pt_tensor *k_zero_points;
    const pt_tensor *k_scales;
    const pt_tensor *v_zero_points;
    const pt_tensor *v_scales;
    bool is_seq_at_dim_2;
    pt_tensor *out;
} pt_custom_quantized_sdpa_args;
void pt_op_custom_quantized_sdpa(pt_context *ctx, const pt_custom_quantized_sdpa_args *a);
extern const pt_operator pt_operator_custom_quantized_sdpa;

/* llama::custom_sdpa.out */
typedef struct pt_custom_sdpa_args {
    const pt_tensor *query;
    const pt_tensor *key;
    const pt_tensor *value;
    int64_t start_pos;
    const pt_tensor *attn_mask;
    double drpout_p;
    bool is_causal;
    pt_scalar scale;
    pt_tensor *out;
} pt_custom_sdpa_args;
void pt_op_custom_sdpa(pt_context *ctx, const pt_custom_sdpa_args *a);
extern const pt_operator pt_operator_custom_sdpa;

/* llama::fast_hadamard_transform.out */
typedef struct pt_fast_hadamard_transform_args {
    const pt_tensor *mat;
    pt_tensor *out;
} pt_fast_hadamard_transform_args;
void pt_op_fast_hadamard_transform(pt_context *ctx, const pt_fast_hadamard_transform_args *a);
extern const pt_operator pt_operator_fast_hadamard_transform;

/* llama::sdpa_with_kv_cache.out */
typedef struct pt_sdpa_with_kv_cache_args {
    const pt_tensor *query;
    const pt_tensor *key;
    const pt_tensor *value;
    pt_tensor *key_cache;
    pt_tensor *value_cache;
    int64_t start_pos;
    int64_t seq_len;
    const pt_tensor *attn_mask;
    double drpout_p;
    bool is_causal;
    pt_scalar scale;
    pt_tensor *out;
} pt_sdpa_with_kv_cache_args;
void pt_op_sdpa_with_kv_cache(pt_context *ctx, const pt_sdpa_with_kv_cache_args *a);
extern const pt_operator pt_operator_sdpa_with_kv_cache;

/* llama::update_cache.out */
typedef struct pt_update_cache_args {
    const pt_tensor *value;
    pt_tensor *cache;
    int64_t start_pos;
    pt_tensor *out;
} pt_update_cache_args;
void pt_op_update_cache(pt_context *ctx, const pt_update_cache_args *a);
extern const pt_operator pt_operator_update_cache;

/* llama::update_cache_with_indices.out */
typedef struct pt_update_cache_with_indices_args {
    const pt_tensor *value;
    pt_tensor *cache;
    int64_t start_pos;
    const pt_tensor *indices;
    pt_tensor *out;
} pt_update_cache_with_indices_args;
void pt_op_update_cache_with_indices(pt_context *ctx, const pt_update_cache_with_indices_args *a);
extern const pt_operator pt_operator_update_cache_with_indices;

/* pteron::gru.out */
typedef struct pt_gru_args {
    const pt_tensor *input;
    const pt_tensor *hidden;
    const pt_tensor *input_weight;
    const pt_tensor *hidden_weight;
    const pt_tensor *input_bias;
    const pt_tensor *hidden_bias;
    bool reverse;
    bool all_outputs;
    pt_ints packing;
    pt_tensor *out;
} pt_gru_args;
void pt_op_gru(pt_context *ctx, const pt_gru_args *a);
extern const pt_operator pt_operator_gru;

/* pteron::int8_gru.out */
typedef struct pt_int8_gru_args {
    const pt_tensor *input;
    const pt_tensor *hidden;
    const pt_tensor *input_weight;
    const pt_tensor *hidden_weight;
    const pt_tensor *scaling;
    int64_t layout;
    int64_t multiplier;
    pt_ints output;
    bool reverse;
    bool all_outputs;
    pt_tensor *out;
} pt_int8_gru_args;
void pt_op_int8_gru(pt_context *ctx, const pt_int8_gru_args *a);
extern const pt_operator pt_operator_int8_gru;

/* pteron::int8_lstm.out */
typedef struct pt_int8_lstm_args {
    const pt_tensor *input;
    const pt_tensor *hidden;
    const pt_tensor *cell;
    const pt_tensor *input_weight;
    const pt_tensor *hidden_weight;
    const pt_tensor *scaling;
    int64_t layout;
    int64_t multiplier;
    pt_ints output;
    int64_t cell_bits;
    int64_t cell_clip;
    bool reverse;
    bool all_outputs;
    bool all_cells;
    pt_tensor *out;
    pt_tensor *cells;
} pt_int8_lstm_args;
void pt_op_int8_lstm(pt_context *ctx, const pt_int8_lstm_args *a);
extern const pt_operator pt_operator_int8_lstm;

/* pteron::lstm.out */
typedef struct pt_lstm_args {
    const pt_tensor *input;
    const pt_tensor *hidden;
    const pt_tensor *cell;
    const pt_tensor *input_weight;
    const pt_tensor *hidden_weight;
    const pt_tensor *input_bias;
    const pt_tensor *hidden_bias;
    pt_scalar cell_clip;
    bool reverse;
    bool all_outputs;
    bool all_cells;
    pt_ints packing;
    pt_tensor *out;
    pt_tensor *cells;
} pt_lstm_args;
void pt_op_lstm(pt_context *ctx, const pt_lstm_args *a);
extern const pt_operator pt_operator_lstm;

/* pteron::tflite_lstm.out */
typedef struct pt_tflite_lstm_args {
    const pt_tensor *input;
    const pt_tensor *hidden;
    const pt_tensor *cell;
    const pt_tensor *input_weight;
    const pt_tensor *hidden_weight;
    const pt_tensor *scaling;
    const pt_tensor *table;
    int64_t layout;
    int64_t multiplier;
    pt_ints shifts;
    pt_ints output;
    int64_t cell_bits;
    int64_t cell_clip;
    bool reverse;
    bool all_outputs;
    bool all_cells;
    pt_tensor *out;
    pt_tensor *cells;
} pt_tflite_lstm_args;
void pt_op_tflite_lstm(pt_context *ctx, const pt_tflite_lstm_args *a);
extern const pt_operator pt_operator_tflite_lstm;

/* pteron::gru_backward.out */
typedef struct pt_gru_backward_args {
    const pt_tensor *grad_out;
    const pt_tensor *input;
    const pt_tensor *hidden;
    const pt_tensor *input_weight;
    const pt_tensor *hidden_weight;
    const pt_tensor *input_bias;
    const pt_tensor *hidden_bias;
    const pt_tensor *outputs;
    bool reverse;
    int64_t block;
    pt_mask output_mask;
    pt_tensor *grad_input;
    pt_tensor *grad_hidden;
    pt_tensor *grad_input_weight;
    pt_tensor *grad_hidden_weight;
    pt_tensor *grad_input_bias;
    pt_tensor *grad_hidden_bias;
} pt_gru_backward_args;
void pt_op_gru_backward(pt_context *ctx, const pt_gru_backward_args *a);
extern const pt_operator pt_operator_gru_backward;

/* pteron::lstm_backward.out */
typedef struct pt_lstm_backward_args {
    const pt_tensor *grad_out;
    const pt_tensor *grad_cells;
    const pt_tensor *input;
    const pt_tensor *hidden;
    const pt_tensor *cell;
    const pt_tensor *input_weight;
    const pt_tensor *hidden_weight;
    const pt_tensor *input_bias;
    const pt_tensor *hidden_bias;
    const pt_tensor *outputs;
    const pt_tensor *cells;
    pt_scalar cell_clip;
    bool reverse;
    int64_t block;
    pt_mask output_mask;
    pt_tensor *grad_input;
    pt_tensor *grad_hidden;
    pt_tensor *grad_input_weight;
    pt_tensor *grad_hidden_weight;
    pt_tensor *grad_input_bias;
    pt_tensor *grad_hidden_bias;
    pt_tensor *grad_cell;
} pt_lstm_backward_args;
void pt_op_lstm_backward(pt_context *ctx, const pt_lstm_backward_args *a);
extern const pt_operator pt_operator_lstm_backward;

/* pteron::shift_in_ */
typedef struct pt_shift_in_inplace_args {
    pt_tensor *self;
    const pt_tensor *src;
    int64_t dim;
    bool at_start;
} pt_shift_in_inplace_args;
void pt_op_shift_in_inplace(pt_context *ctx, const pt_shift_in_inplace_args *a);
extern const pt_operator pt_operator_shift_in_inplace;

/* cortex_m::dequantize_per_tensor.out */
typedef struct pt_cortex_m_dequantize_per_tensor_args {
    const pt_tensor *input;
    double scale;
    int64_t zero_point;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_tensor *out;
} pt_cortex_m_dequantize_per_tensor_args;
void pt_op_cortex_m_dequantize_per_tensor(pt_context *ctx, const pt_cortex_m_dequantize_per_tensor_args *a);
extern const pt_operator pt_operator_cortex_m_dequantize_per_tensor;

/* cortex_m::maximum.out */
typedef struct pt_cortex_m_maximum_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_cortex_m_maximum_args;
void pt_op_cortex_m_maximum(pt_context *ctx, const pt_cortex_m_maximum_args *a);
extern const pt_operator pt_operator_cortex_m_maximum;

/* cortex_m::minimum.out */
typedef struct pt_cortex_m_minimum_args {
    const pt_tensor *self;
    const pt_tensor *other;
    pt_tensor *out;
} pt_cortex_m_minimum_args;
void pt_op_cortex_m_minimum(pt_context *ctx, const pt_cortex_m_minimum_args *a);
extern const pt_operator pt_operator_cortex_m_minimum;

/* cortex_m::pad.out */
typedef struct pt_cortex_m_pad_args {
    const pt_tensor *input;
    pt_ints pre_pad;
    pt_ints post_pad;
    int64_t pad_value;
    pt_tensor *out;
} pt_cortex_m_pad_args;
void pt_op_cortex_m_pad(pt_context *ctx, const pt_cortex_m_pad_args *a);
extern const pt_operator pt_operator_cortex_m_pad;

/* cortex_m::quantize_per_tensor.out */
typedef struct pt_cortex_m_quantize_per_tensor_args {
    const pt_tensor *input;
    double scale;
    int64_t zero_point;
    int64_t quant_min;
    int64_t quant_max;
    int64_t dtype;
    pt_tensor *out;
} pt_cortex_m_quantize_per_tensor_args;
void pt_op_cortex_m_quantize_per_tensor(pt_context *ctx, const pt_cortex_m_quantize_per_tensor_args *a);
extern const pt_operator pt_operator_cortex_m_quantize_per_tensor;

/* cortex_m::quantized_activation.out */
typedef struct pt_cortex_m_quantized_activation_args {
    const pt_tensor *input;
    const pt_tensor *lut;
    pt_tensor *out;
} pt_cortex_m_quantized_activation_args;
void pt_op_cortex_m_quantized_activation(pt_context *ctx, const pt_cortex_m_quantized_activation_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_activation;

/* cortex_m::quantized_add.out */
typedef struct pt_cortex_m_quantized_add_args {
    const pt_tensor *self;
    int64_t self_zero_point;
    int64_t self_multiplier;
    int64_t self_shift;
    const pt_tensor *other;
    int64_t other_zero_point;
    int64_t other_multiplier;
    int64_t other_shift;
    int64_t output_zero_point;
    int64_t output_multiplier;
    int64_t output_shift;
    int64_t activation_min;
    int64_t activation_max;
    pt_tensor *out;
} pt_cortex_m_quantized_add_args;
void pt_op_cortex_m_quantized_add(pt_context *ctx, const pt_cortex_m_quantized_add_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_add;

/* cortex_m::quantized_avg_pool2d.out */
typedef struct pt_cortex_m_quantized_avg_pool2d_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    bool ceil_mode;
    int64_t zero_point;
    int64_t multiplier;
    int64_t shift;
    const pt_tensor *scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_avg_pool2d_args;
void pt_op_cortex_m_quantized_avg_pool2d(pt_context *ctx, const pt_cortex_m_quantized_avg_pool2d_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_avg_pool2d;

/* cortex_m::quantized_avg_pool2d_nhwc.out */
typedef struct pt_cortex_m_quantized_avg_pool2d_nhwc_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    bool ceil_mode;
    int64_t zero_point;
    int64_t multiplier;
    int64_t shift;
    const pt_tensor *scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_avg_pool2d_nhwc_args;
void pt_op_cortex_m_quantized_avg_pool2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_avg_pool2d_nhwc_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_avg_pool2d_nhwc;

/* cortex_m::quantized_batch_matmul.out */
typedef struct pt_cortex_m_quantized_batch_matmul_args {
    const pt_tensor *lhs;
    int64_t lhs_zero_point;
    const pt_tensor *rhs_transposed;
    int64_t rhs_zero_point;
    int64_t output_zero_point;
    int64_t output_multiplier;
    int64_t output_shift;
    const pt_tensor *scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_batch_matmul_args;
void pt_op_cortex_m_quantized_batch_matmul(pt_context *ctx, const pt_cortex_m_quantized_batch_matmul_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_batch_matmul;

/* cortex_m::quantized_conv2d.out */
typedef struct pt_cortex_m_quantized_conv2d_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t input_offset;
    int64_t output_offset;
    const pt_tensor *requantize_multipliers;
    const pt_tensor *requantize_shifts;
    int64_t activation_min;
    int64_t activation_max;
    const pt_tensor *scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_conv2d_args;
void pt_op_cortex_m_quantized_conv2d(pt_context *ctx, const pt_cortex_m_quantized_conv2d_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_conv2d;

/* cortex_m::quantized_conv2d_nhwc.out */
typedef struct pt_cortex_m_quantized_conv2d_nhwc_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t input_offset;
    int64_t output_offset;
    const pt_tensor *requantize_multipliers;
    const pt_tensor *requantize_shifts;
    int64_t activation_min;
    int64_t activation_max;
    const pt_tensor *scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_conv2d_nhwc_args;
void pt_op_cortex_m_quantized_conv2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_conv2d_nhwc_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_conv2d_nhwc;

/* cortex_m::quantized_depthwise_conv2d.out */
typedef struct pt_cortex_m_quantized_depthwise_conv2d_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t depth_multiplier;
    int64_t input_offset;
    int64_t output_offset;
    const pt_tensor *requantize_multipliers;
    const pt_tensor *requantize_shifts;
    int64_t activation_min;
    int64_t activation_max;
    const pt_tensor *scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_depthwise_conv2d_args;
void pt_op_cortex_m_quantized_depthwise_conv2d(pt_context *ctx, const pt_cortex_m_quantized_depthwise_conv2d_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_depthwise_conv2d;

/* cortex_m::quantized_depthwise_conv2d_nhwc.out */
typedef struct pt_cortex_m_quantized_depthwise_conv2d_nhwc_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t depth_multiplier;
    int64_t input_offset;
    int64_t output_offset;
    const pt_tensor *requantize_multipliers;
    const pt_tensor *requantize_shifts;
    int64_t activation_min;
    int64_t activation_max;
    const pt_tensor *scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_depthwise_conv2d_nhwc_args;
void pt_op_cortex_m_quantized_depthwise_conv2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_depthwise_conv2d_nhwc_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_depthwise_conv2d_nhwc;

/* cortex_m::quantized_div.out */
typedef struct pt_cortex_m_quantized_div_args {
    const pt_tensor *self;
    int64_t self_zero_point;
    const pt_tensor *other;
    int64_t other_zero_point;
    int64_t output_zero_point;
    double output_scale;
    pt_tensor *out;
} pt_cortex_m_quantized_div_args;
void pt_op_cortex_m_quantized_div(pt_context *ctx, const pt_cortex_m_quantized_div_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_div;

/* cortex_m::quantized_linear.out */
typedef struct pt_cortex_m_quantized_linear_args {
    const pt_tensor *input;
    const pt_tensor *weights;
    const pt_tensor *bias;
    const pt_tensor *kernel_sum;
    int64_t input_offset;
    int64_t filter_offset;
    int64_t output_offset;
    pt_ints requantize_multipliers;
    pt_ints requantize_shifts;
    int64_t activation_max;
    int64_t activation_min;
    pt_tensor *out;
} pt_cortex_m_quantized_linear_args;
void pt_op_cortex_m_quantized_linear(pt_context *ctx, const pt_cortex_m_quantized_linear_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_linear;

/* cortex_m::quantized_max_pool2d.out */
typedef struct pt_cortex_m_quantized_max_pool2d_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    int64_t input_zero_point;
    int64_t output_zero_point;
    int64_t activation_min;
    int64_t activation_max;
    pt_tensor *out;
} pt_cortex_m_quantized_max_pool2d_args;
void pt_op_cortex_m_quantized_max_pool2d(pt_context *ctx, const pt_cortex_m_quantized_max_pool2d_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_max_pool2d;

/* cortex_m::quantized_max_pool2d_nhwc.out */
typedef struct pt_cortex_m_quantized_max_pool2d_nhwc_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    int64_t input_zero_point;
    int64_t output_zero_point;
    int64_t activation_min;
    int64_t activation_max;
    pt_tensor *out;
} pt_cortex_m_quantized_max_pool2d_nhwc_args;
void pt_op_cortex_m_quantized_max_pool2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_max_pool2d_nhwc_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_max_pool2d_nhwc;

/* cortex_m::quantized_mul.out */
typedef struct pt_cortex_m_quantized_mul_args {
    const pt_tensor *self;
    int64_t self_zero_point;
    const pt_tensor *other;
    int64_t other_zero_point;
    int64_t output_zero_point;
    int64_t output_multiplier;
    int64_t output_shift;
    pt_tensor *out;
} pt_cortex_m_quantized_mul_args;
void pt_op_cortex_m_quantized_mul(pt_context *ctx, const pt_cortex_m_quantized_mul_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_mul;

/* cortex_m::quantized_transpose_conv2d.out */
typedef struct pt_cortex_m_quantized_transpose_conv2d_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_ints stride;
    pt_ints padding;
    pt_ints output_padding;
    pt_ints dilation;
    int64_t input_offset;
    int64_t output_offset;
    const pt_tensor *requantize_multipliers;
    const pt_tensor *requantize_shifts;
    int64_t activation_min;
    int64_t activation_max;
    const pt_tensor *scratch;
    const pt_tensor *output_scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_transpose_conv2d_args;
void pt_op_cortex_m_quantized_transpose_conv2d(pt_context *ctx, const pt_cortex_m_quantized_transpose_conv2d_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_transpose_conv2d;

/* cortex_m::quantized_transpose_conv2d_nhwc.out */
typedef struct pt_cortex_m_quantized_transpose_conv2d_nhwc_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_ints stride;
    pt_ints padding;
    pt_ints output_padding;
    pt_ints dilation;
    int64_t input_offset;
    int64_t output_offset;
    const pt_tensor *requantize_multipliers;
    const pt_tensor *requantize_shifts;
    int64_t activation_min;
    int64_t activation_max;
    const pt_tensor *scratch;
    const pt_tensor *output_scratch;
    pt_tensor *out;
} pt_cortex_m_quantized_transpose_conv2d_nhwc_args;
void pt_op_cortex_m_quantized_transpose_conv2d_nhwc(pt_context *ctx, const pt_cortex_m_quantized_transpose_conv2d_nhwc_args *a);
extern const pt_operator pt_operator_cortex_m_quantized_transpose_conv2d_nhwc;

/* cortex_m::softmax.out */
typedef struct pt_cortex_m_softmax_args {
    const pt_tensor *input;
    int64_t dim;
    int64_t input_zero_point;
    int64_t output_zero_point;
    int64_t input_multiplier;
    int64_t input_shift;
    int64_t diff_min;
    pt_tensor *out;
} pt_cortex_m_softmax_args;
void pt_op_cortex_m_softmax(pt_context *ctx, const pt_cortex_m_softmax_args *a);
extern const pt_operator pt_operator_cortex_m_softmax;

/* cortex_m::transpose.out */
typedef struct pt_cortex_m_transpose_args {
    const pt_tensor *input;
    pt_ints perm;
    pt_tensor *out;
} pt_cortex_m_transpose_args;
void pt_op_cortex_m_transpose(pt_context *ctx, const pt_cortex_m_transpose_args *a);
extern const pt_operator pt_operator_cortex_m_transpose;

/* pteron::int8_attention.out */
typedef struct pt_int8_attention_args {
    const pt_tensor *query;
    const pt_tensor *key;
    const pt_tensor *value;
    const pt_tensor *mask;
    double fill;
    pt_ints zero_points;
    int64_t multiplier;
    int64_t ratio;
    pt_ints output;
    pt_tensor *out;
} pt_int8_attention_args;
void pt_op_int8_attention(pt_context *ctx, const pt_int8_attention_args *a);
extern const pt_operator pt_operator_int8_attention;

/* pteron::int8_avg_pool2d.out */
typedef struct pt_int8_avg_pool2d_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    bool ceil_mode;
    bool count_include_pad;
    pt_scalar divisor_override;
    int64_t zero_point;
    double ratio;
    pt_ints output;
    pt_tensor *out;
} pt_int8_avg_pool2d_args;
void pt_op_int8_avg_pool2d(pt_context *ctx, const pt_int8_avg_pool2d_args *a);
extern const pt_operator pt_operator_int8_avg_pool2d;

/* pteron::int8_norm.out */
typedef struct pt_int8_norm_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    bool centered;
    int64_t zero_point;
    int64_t epsilon;
    pt_ints output;
    pt_tensor *out;
} pt_int8_norm_args;
void pt_op_int8_norm(pt_context *ctx, const pt_int8_norm_args *a);
extern const pt_operator pt_operator_int8_norm;

/* pteron::int8_resize_bilinear.out */
typedef struct pt_int8_resize_bilinear_args {
    const pt_tensor *input;
    pt_ints output_size;
    bool align_corners;
    pt_ints steps;
    int64_t zero_point;
    int64_t multiplier;
    pt_ints output;
    pt_ints band;
    pt_tensor *out;
} pt_int8_resize_bilinear_args;
void pt_op_int8_resize_bilinear(pt_context *ctx, const pt_int8_resize_bilinear_args *a);
extern const pt_operator pt_operator_int8_resize_bilinear;

/* pteron::int8_softmax.out */
typedef struct pt_int8_softmax_args {
    const pt_tensor *input;
    int64_t dim;
    const pt_tensor *powers;
    double inverse_scale;
    pt_ints output;
    pt_tensor *out;
} pt_int8_softmax_args;
void pt_op_int8_softmax(pt_context *ctx, const pt_int8_softmax_args *a);
extern const pt_operator pt_operator_int8_softmax;

/* aten::convolution.out */
typedef struct pt_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *bias;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool transposed;
    pt_ints output_padding;
    int64_t groups;
    pt_tensor *out;
} pt_convolution_args;
void pt_op_convolution(pt_context *ctx, const pt_convolution_args *a);
extern const pt_operator pt_operator_convolution;

/* aten::convolution_backward.out */
typedef struct pt_convolution_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *input;
    const pt_tensor *weight;
    pt_ints bias_sizes;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool transposed;
    pt_ints output_padding;
    int64_t groups;
    pt_mask output_mask;
    pt_tensor *out0;
    pt_tensor *out1;
    pt_tensor *out2;
} pt_convolution_backward_args;
void pt_op_convolution_backward(pt_context *ctx, const pt_convolution_backward_args *a);
extern const pt_operator pt_operator_convolution_backward;

/* pteron::int16_add.out */
typedef struct pt_int16_add_args {
    const pt_tensor *self;
    int64_t self_zero_point;
    int64_t self_multiplier;
    int64_t self_shift;
    const pt_tensor *other;
    int64_t other_zero_point;
    int64_t other_multiplier;
    int64_t other_shift;
    int64_t output_zero_point;
    int64_t output_multiplier;
    int64_t output_shift;
    int64_t activation_min;
    int64_t activation_max;
    pt_tensor *out;
} pt_int16_add_args;
void pt_op_int16_add(pt_context *ctx, const pt_int16_add_args *a);
extern const pt_operator pt_operator_int16_add;

/* pteron::int16_avg_pool2d.out */
typedef struct pt_int16_avg_pool2d_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    bool ceil_mode;
    bool count_include_pad;
    pt_scalar divisor_override;
    int64_t zero_point;
    int64_t multiplier;
    int64_t shift;
    pt_ints output;
    pt_tensor *out;
} pt_int16_avg_pool2d_args;
void pt_op_int16_avg_pool2d(pt_context *ctx, const pt_int16_avg_pool2d_args *a);
extern const pt_operator pt_operator_int16_avg_pool2d;

/* pteron::int16_max_pool2d.out */
typedef struct pt_int16_max_pool2d_args {
    const pt_tensor *input;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    int64_t low;
    int64_t high;
    pt_tensor *out;
} pt_int16_max_pool2d_args;
void pt_op_int16_max_pool2d(pt_context *ctx, const pt_int16_max_pool2d_args *a);
extern const pt_operator pt_operator_int16_max_pool2d;

/* pteron::int16_mul.out */
typedef struct pt_int16_mul_args {
    const pt_tensor *self;
    int64_t self_zero_point;
    const pt_tensor *other;
    int64_t other_zero_point;
    bool quartered;
    int64_t multiplier;
    int64_t shift;
    pt_ints output;
    pt_tensor *out;
} pt_int16_mul_args;
void pt_op_int16_mul(pt_context *ctx, const pt_int16_mul_args *a);
extern const pt_operator pt_operator_int16_mul;

/* pteron::int16_requantize.out */
typedef struct pt_int16_requantize_args {
    const pt_tensor *input;
    int64_t zero_point;
    int64_t multiplier;
    int64_t shift;
    pt_ints output;
    pt_tensor *out;
} pt_int16_requantize_args;
void pt_op_int16_requantize(pt_context *ctx, const pt_int16_requantize_args *a);
extern const pt_operator pt_operator_int16_requantize;

/* pteron::int16_softmax.out */
typedef struct pt_int16_softmax_args {
    const pt_tensor *input;
    int64_t dim;
    int64_t multiplier;
    int64_t shift;
    const pt_tensor *powers;
    const pt_tensor *reciprocals;
    pt_tensor *out;
} pt_int16_softmax_args;
void pt_op_int16_softmax(pt_context *ctx, const pt_int16_softmax_args *a);
extern const pt_operator pt_operator_int16_softmax;

/* pteron::int16_table.out */
typedef struct pt_int16_table_args {
    const pt_tensor *input;
    const pt_tensor *table;
    pt_tensor *out;
} pt_int16_table_args;
void pt_op_int16_table(pt_context *ctx, const pt_int16_table_args *a);
extern const pt_operator pt_operator_int16_table;

/* pteron::int16_logistic.out */
typedef struct pt_int16_logistic_args {
    const pt_tensor *input;
    const pt_tensor *table;
    int64_t multiplier;
    int64_t shift;
    bool is_tanh;
    pt_tensor *out;
} pt_int16_logistic_args;
void pt_op_int16_logistic(pt_context *ctx, const pt_int16_logistic_args *a);
extern const pt_operator pt_operator_int16_logistic;

/* pteron::int16_matmul.out */
typedef struct pt_int16_matmul_args {
    const pt_tensor *self;
    const pt_tensor *other;
    const pt_tensor *bias;
    int64_t self_zero_point;
    int64_t other_zero_point;
    int64_t multiplier;
    int64_t shift;
    bool rounds_once;
    pt_ints output;
    pt_tensor *out;
} pt_int16_matmul_args;
void pt_op_int16_matmul(pt_context *ctx, const pt_int16_matmul_args *a);
extern const pt_operator pt_operator_int16_matmul;

/* pteron::int32_requantize.out */
typedef struct pt_int32_requantize_args {
    const pt_tensor *input;
    int64_t zero_point;
    int64_t multiplier;
    int64_t shift;
    int64_t output_zero_point;
    pt_tensor *out;
} pt_int32_requantize_args;
void pt_op_int32_requantize(pt_context *ctx, const pt_int32_requantize_args *a);
extern const pt_operator pt_operator_int32_requantize;

/* pteron::quantize_by_division.out */
typedef struct pt_quantize_by_division_args {
    const pt_tensor *input;
    double scale;
    int64_t zero_point;
    pt_tensor *out;
} pt_quantize_by_division_args;
void pt_op_quantize_by_division(pt_context *ctx, const pt_quantize_by_division_args *a);
extern const pt_operator pt_operator_quantize_by_division;

/* pteron::widening_softmax.out */
typedef struct pt_widening_softmax_args {
    const pt_tensor *input;
    int64_t dim;
    int64_t input_multiplier;
    int64_t input_shift;
    int64_t diff_min;
    pt_tensor *out;
} pt_widening_softmax_args;
void pt_op_widening_softmax(pt_context *ctx, const pt_widening_softmax_args *a);
extern const pt_operator pt_operator_widening_softmax;

/* pteron::int16_convolution.out */
typedef struct pt_int16_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    pt_ints output;
    int64_t layout;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t fill;
    int64_t groups;
    const pt_tensor *residual;
    pt_ints addition;
    pt_tensor *out;
} pt_int16_convolution_args;
void pt_op_int16_convolution(pt_context *ctx, const pt_int16_convolution_args *a);
extern const pt_operator pt_operator_int16_convolution;

/* pteron::int16_depthwise.out */
typedef struct pt_int16_depthwise_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    pt_ints output;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t fill;
    pt_tensor *out;
} pt_int16_depthwise_args;
void pt_op_int16_depthwise(pt_context *ctx, const pt_int16_depthwise_args *a);
extern const pt_operator pt_operator_int16_depthwise;

/* pteron::int16_linear.out */
typedef struct pt_int16_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    pt_ints output;
    int64_t layout;
    int64_t dim;
    const pt_tensor *residual;
    pt_ints addition;
    pt_tensor *out;
} pt_int16_linear_args;
void pt_op_int16_linear(pt_context *ctx, const pt_int16_linear_args *a);
extern const pt_operator pt_operator_int16_linear;

/* pteron::int8_convolution.out */
typedef struct pt_int8_convolution_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    pt_ints output;
    int64_t layout;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t fill;
    int64_t groups;
    const pt_tensor *residual;
    pt_ints addition;
    pt_tensor *out;
} pt_int8_convolution_args;
void pt_op_int8_convolution(pt_context *ctx, const pt_int8_convolution_args *a);
extern const pt_operator pt_operator_int8_convolution;

/* pteron::int8_depthwise.out */
typedef struct pt_int8_depthwise_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    pt_ints output;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t fill;
    pt_tensor *out;
} pt_int8_depthwise_args;
void pt_op_int8_depthwise(pt_context *ctx, const pt_int8_depthwise_args *a);
extern const pt_operator pt_operator_int8_depthwise;

/* pteron::int8_linear.out */
typedef struct pt_int8_linear_args {
    const pt_tensor *input;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    pt_ints output;
    int64_t layout;
    int64_t dim;
    const pt_tensor *residual;
    pt_ints addition;
    pt_tensor *out;
} pt_int8_linear_args;
void pt_op_int8_linear(pt_context *ctx, const pt_int8_linear_args *a);
extern const pt_operator pt_operator_int8_linear;

/* pteron::int8_matmul.out */
typedef struct pt_int8_matmul_args {
    const pt_tensor *self;
    const pt_tensor *other;
    bool transposed;
    int64_t self_zero_point;
    int64_t other_zero_point;
    int64_t multiplier;
    int64_t shift;
    pt_ints output;
    pt_tensor *out;
} pt_int8_matmul_args;
void pt_op_int8_matmul(pt_context *ctx, const pt_int8_matmul_args *a);
extern const pt_operator pt_operator_int8_matmul;

/* pteron::int8_add_bias.out */
typedef struct pt_int8_add_bias_args {
    const pt_tensor *scaling;
    const pt_tensor *bias;
    double output_scale;
    int64_t most;
    pt_tensor *out;
} pt_int8_add_bias_args;
void pt_op_int8_add_bias(pt_context *ctx, const pt_int8_add_bias_args *a);
extern const pt_operator pt_operator_int8_add_bias;

/* pteron::int8_bias_backward.out */
typedef struct pt_int8_bias_backward_args {
    const pt_tensor *grad_output;
    int64_t dim;
    pt_tensor *out;
} pt_int8_bias_backward_args;
void pt_op_int8_bias_backward(pt_context *ctx, const pt_int8_bias_backward_args *a);
extern const pt_operator pt_operator_int8_bias_backward;

/* pteron::int8_convolution_backward.out */
typedef struct pt_int8_convolution_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    double scale;
    pt_ints input_size;
    int64_t layout;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    int64_t groups;
    pt_tensor *out;
} pt_int8_convolution_backward_args;
void pt_op_int8_convolution_backward(pt_context *ctx, const pt_int8_convolution_backward_args *a);
extern const pt_operator pt_operator_int8_convolution_backward;

/* pteron::int8_depthwise_backward.out */
typedef struct pt_int8_depthwise_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    double scale;
    pt_ints input_size;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    pt_tensor *out;
} pt_int8_depthwise_backward_args;
void pt_op_int8_depthwise_backward(pt_context *ctx, const pt_int8_depthwise_backward_args *a);
extern const pt_operator pt_operator_int8_depthwise_backward;

/* pteron::int8_linear_backward.out */
typedef struct pt_int8_linear_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    double scale;
    pt_ints input_size;
    int64_t layout;
    int64_t dim;
    pt_tensor *out;
} pt_int8_linear_backward_args;
void pt_op_int8_linear_backward(pt_context *ctx, const pt_int8_linear_backward_args *a);
extern const pt_operator pt_operator_int8_linear_backward;

/* pteron::int8_pack_weights.out */
typedef struct pt_int8_pack_weights_args {
    const pt_tensor *trained;
    const pt_tensor *weight;
    const pt_tensor *scaling;
    double scale;
    int64_t layout;
    int64_t groups;
    int64_t offset;
    pt_tensor *new_weight;
    pt_tensor *new_scaling;
} pt_int8_pack_weights_args;
void pt_op_int8_pack_weights(pt_context *ctx, const pt_int8_pack_weights_args *a);
extern const pt_operator pt_operator_int8_pack_weights;

/* pteron::int8_saturation_mask.out */
typedef struct pt_int8_saturation_mask_args {
    const pt_tensor *self;
    int64_t low;
    int64_t high;
    pt_tensor *out;
} pt_int8_saturation_mask_args;
void pt_op_int8_saturation_mask(pt_context *ctx, const pt_int8_saturation_mask_args *a);
extern const pt_operator pt_operator_int8_saturation_mask;

/* pteron::apply_gradient_ */
typedef struct pt_apply_gradient_inplace_args {
    pt_tensor *weight;
    const pt_tensor *gradient;
    int64_t index;
    int64_t offset;
} pt_apply_gradient_inplace_args;
void pt_op_apply_gradient_inplace(pt_context *ctx, const pt_apply_gradient_inplace_args *a);
extern const pt_operator pt_operator_apply_gradient_inplace;

/* pteron::cross_entropy_backward.out */
typedef struct pt_cross_entropy_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *probabilities;
    const pt_tensor *target;
    int64_t ignore_index;
    bool mean;
    pt_tensor *out;
} pt_cross_entropy_backward_args;
void pt_op_cross_entropy_backward(pt_context *ctx, const pt_cross_entropy_backward_args *a);
extern const pt_operator pt_operator_cross_entropy_backward;

/* pteron::gelu_backward.out */
typedef struct pt_gelu_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    pt_tensor *out;
} pt_gelu_backward_args;
void pt_op_gelu_backward(pt_context *ctx, const pt_gelu_backward_args *a);
extern const pt_operator pt_operator_gelu_backward;

/* pteron::gelu_tanh_backward.out */
typedef struct pt_gelu_tanh_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    pt_tensor *out;
} pt_gelu_tanh_backward_args;
void pt_op_gelu_tanh_backward(pt_context *ctx, const pt_gelu_tanh_backward_args *a);
extern const pt_operator pt_operator_gelu_tanh_backward;

/* pteron::masked_gradient.out */
typedef struct pt_masked_gradient_args {
    const pt_tensor *grad_output;
    const pt_tensor *mask;
    pt_tensor *out;
} pt_masked_gradient_args;
void pt_op_masked_gradient(pt_context *ctx, const pt_masked_gradient_args *a);
extern const pt_operator pt_operator_masked_gradient;

/* pteron::max_pool_winners.out */
typedef struct pt_max_pool_winners_args {
    const pt_tensor *self;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    bool relu;
    pt_tensor *out;
    pt_tensor *winners;
} pt_max_pool_winners_args;
void pt_op_max_pool_winners(pt_context *ctx, const pt_max_pool_winners_args *a);
extern const pt_operator pt_operator_max_pool_winners;

/* pteron::max_pool_winners_backward.out */
typedef struct pt_max_pool_winners_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *winners;
    pt_ints input_size;
    pt_ints kernel_size;
    pt_ints stride;
    pt_ints padding;
    pt_ints dilation;
    bool ceil_mode;
    pt_tensor *out;
} pt_max_pool_winners_backward_args;
void pt_op_max_pool_winners_backward(pt_context *ctx, const pt_max_pool_winners_backward_args *a);
extern const pt_operator pt_operator_max_pool_winners_backward;

/* pteron::nll_loss.out */
typedef struct pt_nll_loss_args {
    const pt_tensor *self;
    const pt_tensor *target;
    int64_t ignore_index;
    bool mean;
    pt_tensor *out;
} pt_nll_loss_args;
void pt_op_nll_loss(pt_context *ctx, const pt_nll_loss_args *a);
extern const pt_operator pt_operator_nll_loss;

/* pteron::saturation_mask.out */
typedef struct pt_saturation_mask_args {
    const pt_tensor *self;
    double low;
    double high;
    pt_tensor *out;
} pt_saturation_mask_args;
void pt_op_saturation_mask(pt_context *ctx, const pt_saturation_mask_args *a);
extern const pt_operator pt_operator_saturation_mask;

/* pteron::sigmoid_backward.out */
typedef struct pt_sigmoid_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *output;
    pt_tensor *out;
} pt_sigmoid_backward_args;
void pt_op_sigmoid_backward(pt_context *ctx, const pt_sigmoid_backward_args *a);
extern const pt_operator pt_operator_sigmoid_backward;

/* pteron::silu_backward.out */
typedef struct pt_silu_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *self;
    pt_tensor *out;
} pt_silu_backward_args;
void pt_op_silu_backward(pt_context *ctx, const pt_silu_backward_args *a);
extern const pt_operator pt_operator_silu_backward;

/* pteron::tanh_backward.out */
typedef struct pt_tanh_backward_args {
    const pt_tensor *grad_output;
    const pt_tensor *output;
    pt_tensor *out;
} pt_tanh_backward_args;
void pt_op_tanh_backward(pt_context *ctx, const pt_tanh_backward_args *a);
extern const pt_operator pt_operator_tanh_backward;

#ifdef __cplusplus
}
#endif

#endif
