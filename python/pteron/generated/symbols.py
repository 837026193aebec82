"""Written by schema/compiled.py. Do not edit."""

# For each C file: the symbols that it defines, and those that it needs from the others.
SYMBOLS = {
    'kernels/portable/drivers/checks.c': (
        'pt_axis pt_bounded pt_broadcast pt_broadcast_all pt_dim pt_dim_set pt_dtype_argument pt_expect_broadcasts pt_expect_dtype pt_expect_holds pt_expect_kind pt_expect_rank pt_expect_room pt_expect_shape pt_expect_size pt_expect_tensor pt_holds pt_output_like pt_size pt_sizes',
        'pt_real_type',
    ),
    'kernels/portable/drivers/convert.c': (
        'pt_convert pt_load_f32 pt_load_f64 pt_load_i64 pt_store_f32 pt_store_f64 pt_store_i64',
        'pt_compute_type pt_real_type',
    ),
    'kernels/portable/drivers/copy.c': (
        'pt_copy pt_copy_flat pt_copy_unless_in_place pt_fill pt_zero',
        'pt_convert pt_expect_kind pt_loop_in_order pt_loop_keep_part pt_loop_lengthen pt_loop_next pt_loop_rows',
    ),
    'kernels/portable/drivers/epilogue.c': (
        'pt_prepare_epilogue',
        'pt_expect_tensor',
    ),
    'kernels/portable/drivers/fused.c': (
        'pt_fused_run pt_fused_run_band',
        'pt_fused_panel pt_keep_outputs',
    ),
    'kernels/portable/drivers/fused_arguments.c': (
        'pt_fused_images pt_fused_prepare pt_fused_prepare_transposed pt_fused_weights',
        'pt_bounded pt_expect_dtype pt_expect_tensor pt_fit_transposed_windows pt_fit_windows pt_read_window_axis pt_size pt_window_item',
    ),
    'kernels/portable/drivers/fused_panel.c': (
        'pt_fused_panel',
        'pt_window_run_at',
    ),
    'kernels/portable/drivers/gemm.c': (
        'pt_gemm_init pt_gemm_run',
        'pt_expect_kind pt_gemm_any pt_gemm_f32',
    ),
    'kernels/portable/drivers/gemm_any.c': (
        'pt_gemm_any',
        'pt_compute_type pt_convert pt_real_type',
    ),
    'kernels/portable/drivers/gemm_f32.c': (
        'pt_gemm_f32',
        '',
    ),
    'kernels/portable/drivers/groups.c': (
        'pt_block_load pt_block_pick pt_block_store pt_block_sum pt_first_strip pt_groups_add pt_groups_init pt_groups_run pt_groups_split pt_next_strip pt_strip_offset pt_strip_read pt_strip_target pt_strip_term pt_strip_write',
        'pt_convert',
    ),
    'kernels/portable/drivers/indices.c': (
        'pt_expect_index_dtype pt_expect_indices',
        '',
    ),
    'kernels/portable/drivers/loop.c': (
        'pt_loop_in_order pt_loop_keep_part pt_loop_lanes pt_loop_lengthen pt_loop_next pt_loop_rows',
        '',
    ),
    'kernels/portable/drivers/map.c': (
        'pt_map pt_map1 pt_map2 pt_map_number pt_map_run pt_set_param pt_set_param_as',
        'pt_broadcast_all pt_compute_type pt_convert pt_loop_lengthen pt_loop_next pt_loop_rows pt_number pt_promote pt_real_type pt_result_type',
    ),
    'kernels/portable/drivers/norm.c': (
        'pt_batch_norm_init pt_group_norm_init pt_layer_norm_init pt_norm_groups pt_norm_parameter pt_norm_statistic',
        'pt_compute_type pt_expect_kind pt_expect_tensor pt_groups_add pt_groups_init pt_groups_split',
    ),
    'kernels/portable/drivers/outputs.c': (
        'pt_expect_dim_order pt_expect_fills pt_expect_memory_format pt_infer_shape pt_output_broadcast pt_output_copy pt_output_permuted pt_output_sized',
        'pt_copy pt_dim pt_dim_set pt_expect_holds pt_size pt_sizes',
    ),
    'kernels/portable/drivers/pooling.c': (
        'pt_adaptive_windows pt_each_window pt_fixed_windows pt_plane_windows pt_pool_into pt_window_divisor',
        'pt_expect_image pt_pooling_run_at pt_read_pooling_axis pt_size',
    ),
    'kernels/portable/drivers/recurrence.c': (
        'pt_prepare_recurrence',
        'pt_expect_size pt_expect_tensor',
    ),
    'kernels/portable/drivers/reduce.c': (
        'pt_adder pt_reduce_dim pt_reduce_dims pt_reduction_groups pt_reduction_output pt_sum_map_to pt_sum_to pt_total_dtype',
        'pt_block_store pt_block_sum pt_compute_type pt_dim pt_dim_set pt_dtype_argument pt_f64_sum pt_groups_add pt_groups_init pt_groups_run pt_strip_read',
    ),
    'kernels/portable/drivers/statistics.c': (
        'pt_block_average pt_block_fold pt_block_moments pt_inverse_std pt_strip_transform',
        'pt_block_sum pt_f64_squares pt_f64_sum pt_strip_read pt_strip_target pt_strip_write',
    ),
    'kernels/portable/drivers/tiles_f64.c': (
        'pt_f64_affine pt_f64_gradient pt_f64_gradient_sum pt_f64_max pt_f64_min pt_f64_powers pt_f64_scaled_powers pt_f64_squares pt_f64_sum',
        '',
    ),
    'kernels/portable/drivers/transfer.c': (
        'pt_scatter pt_scatter_count pt_scatter_max pt_scatter_min pt_scatter_product pt_scatter_sum pt_take',
        'pt_compute_type pt_convert pt_real_type',
    ),
    'kernels/portable/drivers/types.c': (
        'pt_compute_type pt_number pt_promote pt_real_type pt_result_type',
        '',
    ),
    'kernels/portable/drivers/unfolded.c': (
        'pt_unfolded_convolution pt_unfolded_weight_gradient',
        '',
    ),
    'kernels/portable/drivers/views.c': (
        'pt_complex_part pt_expand pt_insert_dim pt_is_contiguous pt_narrowed pt_offset_of pt_select pt_selected pt_slice pt_swap_dims',
        'pt_real_type',
    ),
    'kernels/portable/drivers/window.c': (
        'pt_input_range pt_keep_outputs pt_pooling_run_at pt_window_run_at',
        '',
    ),
    'kernels/portable/drivers/window_arguments.c': (
        'pt_expect_image pt_fit_transposed_windows pt_fit_windows pt_read_pooling_axis pt_read_window_axis pt_window_item',
        'pt_bounded pt_size',
    ),
    'kernels/portable/elementwise/activation.c': (
        'pt_op_elu pt_op_gelu pt_op_glu pt_op_leaky_relu pt_op_relu pt_op_sigmoid pt_op_tanh',
        'pt_dim pt_expect_holds pt_expect_kind pt_map1 pt_map_run pt_narrowed pt_output_like pt_set_param',
    ),
    'kernels/portable/elementwise/allclose.c': (
        'pt_op_allclose',
        'pt_broadcast pt_expand pt_expect_dtype pt_expect_kind pt_map_run pt_set_param',
    ),
    'kernels/portable/elementwise/arithmetic.c': (
        'pt_op_add pt_op_add_scalar pt_op_atan2 pt_op_copysign pt_op_hypot pt_op_mul pt_op_mul_scalar pt_op_rsub_scalar pt_op_sub pt_op_sub_scalar',
        'pt_holds pt_map pt_map2 pt_number pt_result_type pt_set_param_as',
    ),
    'kernels/portable/elementwise/cast.c': (
        'pt_op_alias_copy pt_op_clone pt_op_clone_dim_order pt_op_copy pt_op_copy_inplace pt_op_d2h_copy pt_op_detach_copy pt_op_h2d_copy pt_op_lift_fresh_copy pt_op_to_copy pt_op_to_dim_order_copy',
        'pt_expect_broadcasts pt_expect_dim_order pt_expect_memory_format pt_output_broadcast pt_output_copy',
    ),
    'kernels/portable/elementwise/clamp.c': (
        'pt_op_clamp pt_op_clamp_tensor pt_op_fmax pt_op_fmin pt_op_hardtanh pt_op_maximum pt_op_minimum',
        'pt_expect_holds pt_expect_kind pt_map pt_map2 pt_map_run pt_number pt_result_type pt_set_param_as',
    ),
    'kernels/portable/elementwise/comparison.c': (
        'pt_op_eq_scalar pt_op_eq_tensor pt_op_ge_scalar pt_op_ge_tensor pt_op_gt_scalar pt_op_gt_tensor pt_op_le_scalar pt_op_le_tensor pt_op_lt_scalar pt_op_lt_tensor pt_op_ne_scalar pt_op_ne_tensor',
        'pt_map2 pt_map_number',
    ),
    'kernels/portable/elementwise/complex.c': (
        'pt_op_angle pt_op_complex pt_op_conj_copy pt_op_conj_physical pt_op_polar pt_op_view_as_complex_copy pt_op_view_as_real_copy',
        'pt_broadcast_all pt_complex_part pt_copy pt_expect_dtype pt_expect_kind pt_expect_room pt_insert_dim pt_map1 pt_map_run pt_output_copy',
    ),
    'kernels/portable/elementwise/division.c': (
        'pt_op_div pt_op_div_mode pt_op_div_scalar pt_op_div_scalar_mode pt_op_floor_divide pt_op_fmod_scalar pt_op_fmod_tensor pt_op_remainder_scalar pt_op_remainder_tensor',
        'pt_map1 pt_map2 pt_number pt_result_type',
    ),
    'kernels/portable/elementwise/exponents.c': (
        'pt_op_frexp_tensor pt_op_ldexp',
        'pt_expect_kind pt_map2 pt_map_run pt_output_like',
    ),
    'kernels/portable/elementwise/functions.c': (
        'pt_find_function pt_function_row',
        '',
    ),
    'kernels/portable/elementwise/fused_elementwise.c': (
        'pt_op_fused_elementwise',
        'pt_broadcast pt_convert pt_expect_kind pt_find_function pt_function_row',
    ),
    'kernels/portable/elementwise/lgamma.c': (
        'pt_op_lgamma',
        'pt_map1',
    ),
    'kernels/portable/elementwise/logic.c': (
        'pt_op_bitwise_and_scalar pt_op_bitwise_and_tensor pt_op_bitwise_left_shift_tensor pt_op_bitwise_left_shift_tensor_scalar pt_op_bitwise_not pt_op_bitwise_or_scalar pt_op_bitwise_or_tensor pt_op_bitwise_right_shift_tensor pt_op_bitwise_right_shift_tensor_scalar pt_op_bitwise_xor_scalar pt_op_bitwise_xor_tensor pt_op_logical_and pt_op_logical_not pt_op_logical_or pt_op_logical_xor',
        'pt_map1 pt_map2 pt_map_number',
    ),
    'kernels/portable/elementwise/power.c': (
        'pt_op_pow_scalar pt_op_pow_tensor_scalar pt_op_pow_tensor_tensor',
        'pt_expect_holds pt_map pt_map2 pt_number pt_result_type',
    ),
    'kernels/portable/elementwise/rounding.c': (
        'pt_op_ceil pt_op_floor pt_op_round pt_op_round_decimals pt_op_trunc',
        'pt_map1 pt_set_param',
    ),
    'kernels/portable/elementwise/unary.c': (
        'pt_op_abs pt_op_acos pt_op_acosh pt_op_asin pt_op_asinh pt_op_atan pt_op_atanh pt_op_cos pt_op_cosh pt_op_erf pt_op_erfc pt_op_exp pt_op_exp2 pt_op_expm1 pt_op_isinf pt_op_isnan pt_op_log pt_op_log10 pt_op_log1p pt_op_log2 pt_op_logit pt_op_neg pt_op_reciprocal pt_op_rsqrt pt_op_sign pt_op_signbit pt_op_sin pt_op_sinh pt_op_sqrt pt_op_tan',
        'pt_map1 pt_set_param_as',
    ),
    'kernels/portable/elementwise/where.c': (
        'pt_op_masked_fill_scalar pt_op_where_self',
        'pt_convert pt_expect_dtype pt_expect_holds pt_expect_kind pt_map',
    ),
    'kernels/portable/matmul/fused_linear.c': (
        'pt_op_fused_linear',
        'pt_expect_dtype pt_fused_run pt_fused_weights pt_prepare_epilogue pt_size',
    ),
    'kernels/portable/matmul/half_layers.c': (
        'pt_op_half_convolution pt_op_half_linear',
        'pt_bounded pt_expect_dtype pt_expect_kind pt_expect_tensor pt_fused_images pt_fused_run pt_prepare_epilogue pt_size',
    ),
    'kernels/portable/matmul/matmul.c': (
        'pt_op_addbmm pt_op_addmm pt_op_addmv pt_op_bmm pt_op_linear pt_op_mm',
        'pt_expect_broadcasts pt_expect_dtype pt_expect_rank pt_expect_size pt_expect_tensor pt_gemm_init pt_gemm_run',
    ),
    'kernels/portable/matmul/sparse_linear.c': (
        'pt_op_sparse_linear',
        'pt_expect_dtype pt_expect_tensor pt_loop_lanes pt_loop_next pt_output_like',
    ),
    'kernels/portable/movement/creation.c': (
        'pt_op_empty pt_op_empty_dim_order pt_op_empty_permuted pt_op_fill_scalar pt_op_fill_tensor pt_op_full pt_op_full_like pt_op_ones pt_op_scalar_tensor pt_op_zeros',
        'pt_expect_dim_order pt_expect_fills pt_expect_memory_format pt_expect_rank pt_fill pt_output_broadcast pt_output_like pt_output_sized pt_zero',
    ),
    'kernels/portable/movement/drivers/generate.c': (
        'pt_generate',
        'pt_convert pt_loop_in_order pt_loop_next',
    ),
    'kernels/portable/movement/drivers/offsets.c': (
        'pt_add_offsets pt_count_nonzero pt_find_nonzero pt_locate pt_transfer_flat',
        'pt_convert pt_is_contiguous pt_offset_of',
    ),
    'kernels/portable/movement/drivers/subscript.c': (
        'pt_subscript_check pt_subscript_dim pt_subscript_list pt_subscript_run pt_subscript_vector',
        'pt_add_offsets pt_broadcast pt_count_nonzero pt_dim pt_expand pt_expect_index_dtype pt_expect_indices pt_expect_shape pt_find_nonzero pt_locate pt_loop_next pt_loop_rows pt_select',
    ),
    'kernels/portable/movement/embedding.c': (
        'pt_op_embedding pt_op_embedding_bag_forward_only pt_op_embedding_dense_backward',
        'pt_convert pt_expect_index_dtype pt_expect_indices pt_expect_kind pt_expect_rank pt_expect_shape pt_expect_tensor pt_load_f32 pt_load_f64 pt_real_type pt_scatter_sum pt_selected pt_size pt_store_f32 pt_store_i64 pt_subscript_dim pt_subscript_run pt_take pt_zero',
    ),
    'kernels/portable/movement/indexing.c': (
        'pt_op_index_put pt_op_index_put_inplace pt_op_index_select pt_op_index_tensor pt_op_put',
        'pt_convert pt_copy_unless_in_place pt_expect_broadcasts pt_expect_dtype pt_expect_indices pt_expect_kind pt_locate pt_output_like pt_scatter pt_scatter_sum pt_subscript_check pt_subscript_list pt_subscript_run pt_subscript_vector pt_take pt_transfer_flat',
    ),
    'kernels/portable/movement/join.c': (
        'pt_op_cat pt_op_split_copy_tensor pt_op_split_with_sizes_copy pt_op_stack pt_op_unbind_copy_int',
        'pt_axis pt_copy pt_dim pt_expect_room pt_expect_shape pt_insert_dim pt_narrowed pt_output_copy pt_promote pt_selected pt_size',
    ),
    'kernels/portable/movement/masking.c': (
        'pt_op_masked_scatter pt_op_masked_select pt_op_nonzero pt_op_nonzero_static pt_op_repeat_interleave_tensor',
        'pt_broadcast_all pt_copy_unless_in_place pt_count_nonzero pt_expand pt_expect_dtype pt_expect_index_dtype pt_expect_indices pt_expect_kind pt_expect_rank pt_fill pt_find_nonzero pt_locate pt_narrowed pt_output_like pt_scatter pt_size pt_take pt_transfer_flat',
    ),
    'kernels/portable/movement/padding.c': (
        'pt_op_constant_pad_nd pt_op_reflection_pad1d pt_op_reflection_pad2d pt_op_reflection_pad3d pt_op_replication_pad1d pt_op_replication_pad2d pt_op_replication_pad3d',
        'pt_copy pt_expect_fills pt_expect_kind pt_fill pt_output_like pt_size pt_slice',
    ),
    'kernels/portable/movement/random.c': (
        'pt_op_native_dropout pt_op_rand pt_op_randn pt_op_randperm',
        'pt_complex_part pt_copy pt_expect_kind pt_fill pt_generate pt_load_i64 pt_map_run pt_output_like pt_output_sized pt_real_type pt_set_param pt_size pt_store_i64',
    ),
    'kernels/portable/movement/ranges.c': (
        'pt_op_arange pt_op_arange_start pt_op_fft_fftfreq pt_op_fft_rfftfreq pt_op_tril_indices pt_op_triu_indices',
        'pt_compute_type pt_generate pt_size pt_store_f64',
    ),
    'kernels/portable/movement/rearrange.c': (
        'pt_op_flip pt_op_pixel_shuffle pt_op_pixel_unshuffle pt_op_repeat pt_op_roll pt_op_tril',
        'pt_copy pt_copy_flat pt_dim pt_dim_set pt_narrowed pt_output_copy pt_output_like pt_size pt_sizes pt_slice pt_zero',
    ),
    'kernels/portable/movement/scatter.c': (
        'pt_op_gather pt_op_index_reduce pt_op_scatter_add pt_op_scatter_reduce pt_op_scatter_reduce_two pt_op_scatter_src pt_op_scatter_value pt_op_scatter_value_reduce',
        'pt_add_offsets pt_convert pt_copy_unless_in_place pt_dim pt_expect_dtype pt_expect_holds pt_expect_index_dtype pt_expect_indices pt_expect_kind pt_expect_tensor pt_load_i64 pt_loop_next pt_loop_rows pt_output_like pt_scatter pt_scatter_count pt_scatter_max pt_scatter_min pt_scatter_product pt_scatter_sum pt_store_i64 pt_subscript_run pt_subscript_vector pt_take',
    ),
    'kernels/portable/movement/slice.c': (
        'pt_op_diagonal_copy pt_op_diagonal_scatter pt_op_narrow_copy pt_op_select_copy_int pt_op_select_scatter pt_op_slice_copy_tensor pt_op_slice_scatter',
        'pt_axis pt_copy pt_dim pt_expect_shape pt_insert_dim pt_narrowed pt_output_copy pt_select pt_slice',
    ),
    'kernels/portable/movement/view.c': (
        'pt_op_as_strided_copy pt_op_expand_copy pt_op_permute_copy pt_op_squeeze_copy_dim pt_op_squeeze_copy_dims pt_op_t_copy pt_op_transpose_copy_int pt_op_unfold_copy pt_op_unsqueeze_copy pt_op_view_copy pt_op_view_copy_dtype',
        'pt_copy pt_copy_flat pt_dim pt_dim_set pt_expect_room pt_infer_shape pt_insert_dim pt_output_broadcast pt_output_copy pt_output_like pt_output_permuted pt_select pt_size pt_sizes pt_slice pt_swap_dims',
    ),
    'kernels/portable/primitive/primitive.c': (
        'pt_op_prim_add_scalar pt_op_prim_ceil_scalar pt_op_prim_eq_scalar pt_op_prim_floordiv_int pt_op_prim_floordiv_scalar pt_op_prim_ge_scalar pt_op_prim_gt_scalar pt_op_prim_le_scalar pt_op_prim_lt_scalar pt_op_prim_mod_int pt_op_prim_mod_scalar pt_op_prim_mul_scalar pt_op_prim_neg_scalar pt_op_prim_round_scalar pt_op_prim_sub_scalar pt_op_prim_sym_float_scalar pt_op_prim_sym_int_scalar pt_op_prim_sym_ite_scalar pt_op_prim_sym_max_scalar pt_op_prim_sym_min_scalar pt_op_prim_sym_not_scalar pt_op_prim_truediv_scalar pt_op_prim_trunc_scalar',
        '',
    ),
    'kernels/portable/primitive/primitive_tensor.c': (
        'pt_op_local_scalar_dense pt_op_prim_et_copy_index_tensor pt_op_prim_et_view pt_op_sym_numel pt_op_sym_size_int',
        'pt_copy pt_dim pt_expect_dtype pt_expect_kind pt_expect_shape pt_infer_shape pt_insert_dim pt_load_f64 pt_load_i64 pt_offset_of pt_output_like pt_selected pt_size',
    ),
    'kernels/portable/quantized/choose_qparams.c': (
        'pt_op_quantized_choose_qparams_per_token_asymmetric pt_op_quantized_choose_qparams_tensor',
        'pt_convert pt_expect_kind pt_loop_lanes pt_loop_next pt_quantized_dtype',
    ),
    'kernels/portable/quantized/cortex_m_convolution.c': (
        'pt_cortex_m_layer pt_cortex_m_offset pt_cortex_m_row pt_op_cortex_m_quantized_conv2d pt_op_cortex_m_quantized_conv2d_nhwc pt_op_cortex_m_quantized_depthwise_conv2d pt_op_cortex_m_quantized_depthwise_conv2d_nhwc',
        'pt_bounded pt_expect_dtype pt_expect_tensor pt_int8_output pt_int8_range pt_int8_run_plain pt_int8_windows',
    ),
    'kernels/portable/quantized/cortex_m_copies.c': (
        'pt_op_cortex_m_dequantize_per_tensor pt_op_cortex_m_pad pt_op_cortex_m_quantize_per_tensor pt_op_cortex_m_transpose',
        'pt_bounded pt_copy pt_dequantize pt_expect_dtype pt_output_permuted pt_quantize pt_quantized_dtype pt_size pt_slice',
    ),
    'kernels/portable/quantized/cortex_m_matmul.c': (
        'pt_op_cortex_m_quantized_batch_matmul pt_op_cortex_m_quantized_linear',
        'pt_cortex_m_offset pt_cortex_m_row pt_expect_dtype pt_expect_size pt_expect_tensor pt_int8_output pt_int8_range pt_int8_run_plain pt_int8_value pt_op_int8_matmul',
    ),
    'kernels/portable/quantized/cortex_m_pool.c': (
        'pt_op_cortex_m_quantized_avg_pool2d pt_op_cortex_m_quantized_avg_pool2d_nhwc pt_op_cortex_m_quantized_max_pool2d pt_op_cortex_m_quantized_max_pool2d_nhwc',
        'pt_int8_pooling pt_int8_range pt_int8_run_avg_pool pt_int8_run_max_pool',
    ),
    'kernels/portable/quantized/cortex_m_transposed.c': (
        'pt_op_cortex_m_quantized_transpose_conv2d pt_op_cortex_m_quantized_transpose_conv2d_nhwc',
        'pt_cortex_m_layer pt_expect_size pt_fit_transposed_windows pt_read_window_axis pt_window_item',
    ),
    'kernels/portable/quantized/drivers/affine.c': (
        'pt_dequantize pt_quantize pt_quantized_dtype',
        'pt_loop_next pt_loop_rows',
    ),
    'kernels/portable/quantized/drivers/dynamic_layer.c': (
        'pt_dynamic_run pt_dynamic_scratch',
        '',
    ),
    'kernels/portable/quantized/drivers/int8_any_layout.c': (
        'pt_int8_multiply_any',
        '',
    ),
    'kernels/portable/quantized/drivers/int8_arguments.c': (
        'pt_expect_levels pt_int16_range pt_int16_value pt_int8_listed_range pt_int8_output pt_int8_pooling pt_int8_range pt_int8_value pt_int8_windows pt_listed_range pt_read_scale',
        'pt_bounded pt_expect_dtype pt_expect_image pt_expect_rank pt_expect_tensor pt_fit_windows pt_read_pooling_axis pt_read_window_axis',
    ),
    'kernels/portable/quantized/drivers/int8_depthwise.c': (
        'pt_run_depthwise_bands',
        'pt_byte_steps pt_im2col_rows',
    ),
    'kernels/portable/quantized/drivers/int8_gemm.c': (
        'pt_int8_run_gemm pt_run_gemm_tiles',
        'pt_byte_steps pt_im2col_rows pt_im2col_windows',
    ),
    'kernels/portable/quantized/drivers/int8_im2col.c': (
        'pt_byte_steps pt_im2col_rows pt_im2col_windows',
        'pt_window_run_at',
    ),
    'kernels/portable/quantized/drivers/int8_pairs.c': (
        'pt_int8_columns_bytes pt_int8_multiply_rows pt_int8_pack_columns pt_int8_rows_bytes',
        '',
    ),
    'kernels/portable/quantized/drivers/int8_plain.c': (
        'pt_int8_run_plain',
        'pt_int8_run_gemm',
    ),
    'kernels/portable/quantized/drivers/int8_pool.c': (
        'pt_int8_run_avg_pool pt_int8_run_max_pool pt_visit_strips',
        'pt_pooling_run_at pt_window_run_at',
    ),
    'kernels/portable/quantized/drivers/int8_weights.c': (
        'pt_channel_ratio pt_read_packing pt_scaling_channels pt_scaling_item pt_set_scaling_item',
        '',
    ),
    'kernels/portable/quantized/dynamic_linear.c': (
        'pt_op_dynamic_linear',
        'pt_dynamic_run pt_dynamic_scratch pt_expect_dtype pt_expect_size pt_expect_tensor pt_is_contiguous pt_offset_of pt_prepare_epilogue',
    ),
    'kernels/portable/quantized/int16_elementwise.c': (
        'pt_op_int16_add pt_op_int16_logistic pt_op_int16_mul pt_op_int16_requantize pt_op_int16_table',
        'pt_bounded pt_broadcast pt_expect_dtype pt_expect_levels pt_expect_tensor pt_int16_range pt_int16_value pt_int8_range pt_int8_value pt_listed_range pt_loop_next pt_loop_rows pt_read_scale',
    ),
    'kernels/portable/quantized/int16_matmul.c': (
        'pt_op_int16_matmul',
        'pt_expect_levels pt_expect_rank pt_expect_tensor pt_int16_value pt_listed_range pt_read_scale',
    ),
    'kernels/portable/quantized/int16_packed.c': (
        'pt_op_int16_convolution pt_op_int16_depthwise pt_op_int16_linear',
        'pt_bounded pt_dim pt_expect_dtype pt_expect_levels pt_expect_size pt_expect_tensor pt_int16_range pt_int16_value pt_int8_multiply_any pt_int8_output pt_int8_range pt_int8_value pt_int8_windows pt_listed_range pt_run_depthwise_bands pt_run_gemm_tiles',
    ),
    'kernels/portable/quantized/int16_pool.c': (
        'pt_op_int16_avg_pool2d pt_op_int16_max_pool2d',
        'pt_bounded pt_expect_levels pt_int16_range pt_int16_value pt_int8_pooling pt_listed_range pt_read_scale pt_visit_strips',
    ),
    'kernels/portable/quantized/int16_softmax.c': (
        'pt_op_int16_softmax',
        'pt_dim pt_expect_dtype pt_expect_tensor pt_loop_lanes pt_loop_next pt_output_like pt_read_scale',
    ),
    'kernels/portable/quantized/int8_attention.c': (
        'pt_op_int8_attention',
        'pt_bounded pt_expect_broadcasts pt_expect_dtype pt_expect_rank pt_expect_size pt_int8_columns_bytes pt_int8_listed_range pt_int8_multiply_rows pt_int8_pack_columns pt_int8_rows_bytes pt_int8_value',
    ),
    'kernels/portable/quantized/int8_avg_pool.c': (
        'pt_op_int8_avg_pool2d',
        'pt_bounded pt_int8_listed_range pt_int8_pooling pt_int8_run_avg_pool pt_int8_value',
    ),
    'kernels/portable/quantized/int8_backward.c': (
        'pt_op_int8_bias_backward pt_op_int8_convolution_backward pt_op_int8_depthwise_backward pt_op_int8_linear_backward',
        'pt_axis pt_bounded pt_channel_ratio pt_dim pt_expect_dtype pt_expect_shape pt_fit_windows pt_read_packing pt_read_window_axis pt_scaling_channels pt_size pt_sizes',
    ),
    'kernels/portable/quantized/int8_elementwise.c': (
        'pt_op_cortex_m_maximum pt_op_cortex_m_minimum pt_op_cortex_m_quantized_activation pt_op_cortex_m_quantized_add pt_op_cortex_m_quantized_div pt_op_cortex_m_quantized_mul',
        'pt_bounded pt_broadcast pt_expect_dtype pt_expect_tensor pt_int8_range pt_int8_value pt_loop_next pt_loop_rows pt_map_run',
    ),
    'kernels/portable/quantized/int8_matmul.c': (
        'pt_op_int8_matmul',
        'pt_expect_size pt_expect_tensor pt_int8_columns_bytes pt_int8_listed_range pt_int8_multiply_rows pt_int8_pack_columns pt_int8_rows_bytes pt_int8_value',
    ),
    'kernels/portable/quantized/int8_norm.c': (
        'pt_op_int8_norm',
        'pt_expect_dtype pt_expect_tensor pt_int8_listed_range pt_int8_value pt_loop_lanes pt_loop_next pt_output_like',
    ),
    'kernels/portable/quantized/int8_packed.c': (
        'pt_op_int8_convolution pt_op_int8_depthwise pt_op_int8_linear',
        'pt_bounded pt_dim pt_expect_dtype pt_expect_size pt_expect_tensor pt_int16_range pt_int16_value pt_int8_listed_range pt_int8_multiply_any pt_int8_output pt_int8_range pt_int8_run_gemm pt_int8_value pt_int8_windows pt_run_depthwise_bands',
    ),
    'kernels/portable/quantized/int8_parameters.c': (
        'pt_op_int8_add_bias pt_op_int8_pack_weights',
        'pt_bounded pt_channel_ratio pt_expect_dtype pt_expect_tensor pt_output_like pt_read_packing pt_scaling_channels pt_scaling_item pt_set_scaling_item',
    ),
    'kernels/portable/quantized/int8_recurrent.c': (
        'pt_op_int8_gru pt_op_int8_lstm',
        'pt_bounded pt_expect_tensor pt_int8_listed_range pt_int8_multiply_any pt_prepare_recurrence pt_size',
    ),
    'kernels/portable/quantized/int8_resize.c': (
        'pt_op_int8_resize_bilinear',
        'pt_bounded pt_expect_image pt_expect_tensor pt_int8_listed_range pt_int8_value',
    ),
    'kernels/portable/quantized/int8_softmax.c': (
        'pt_op_cortex_m_softmax pt_op_int8_softmax pt_op_widening_softmax',
        'pt_dim pt_expect_dtype pt_expect_tensor pt_int8_listed_range pt_loop_lanes pt_loop_next pt_output_like pt_size',
    ),
    'kernels/portable/quantized/packed_weights.c': (
        'pt_op_packed_linear pt_op_quantized_embedding_2bit pt_op_quantized_embedding_2bit_dtype pt_op_quantized_embedding_4bit pt_op_quantized_embedding_4bit_dtype pt_op_quantized_embedding_byte pt_op_quantized_embedding_byte_dtype pt_op_quantized_mixed_linear pt_op_quantized_mixed_mm',
        'pt_convert pt_dtype_argument pt_expect_dtype pt_expect_index_dtype pt_expect_indices pt_expect_kind pt_expect_rank pt_expect_room pt_expect_shape pt_expect_size pt_insert_dim pt_load_f32 pt_loop_lanes pt_loop_next pt_size pt_store_f32',
    ),
    'kernels/portable/quantized/quantize.c': (
        'pt_op_quantized_dequantize_per_channel pt_op_quantized_dequantize_per_tensor pt_op_quantized_dequantize_per_tensor_tensor pt_op_quantized_dequantize_per_token pt_op_quantized_quantize_per_channel pt_op_quantized_quantize_per_tensor pt_op_quantized_quantize_per_tensor_tensor pt_op_quantized_quantize_per_token',
        'pt_axis pt_dequantize pt_dtype_argument pt_expect_dtype pt_expect_kind pt_expect_rank pt_expect_shape pt_expect_size pt_insert_dim pt_load_f64 pt_load_i64 pt_map_run pt_number pt_quantize pt_quantized_dtype pt_set_param',
    ),
    'kernels/portable/quantized/quantized_add.c': (
        'pt_op_quantized_add',
        'pt_broadcast pt_expect_dtype pt_expect_kind pt_map_run pt_quantized_dtype',
    ),
    'kernels/portable/quantized/tflite_conversions.c': (
        'pt_op_int32_requantize pt_op_quantize_by_division',
        'pt_bounded pt_expect_dtype pt_expect_levels pt_loop_next pt_loop_rows pt_read_scale',
    ),
    'kernels/portable/quantized/tflite_lstm.c': (
        'pt_op_tflite_lstm',
        'pt_bounded pt_expect_tensor pt_int8_listed_range pt_int8_multiply_any pt_prepare_recurrence pt_read_scale pt_size',
    ),
    'kernels/portable/reduction/distance.c': (
        'pt_op_cdist_forward pt_op_dist pt_op_pdist_forward',
        'pt_block_store pt_block_sum pt_broadcast_all pt_complex_part pt_compute_type pt_expand pt_expect_dtype pt_expect_kind pt_expect_rank pt_expect_room pt_expect_size pt_f64_max pt_f64_min pt_f64_squares pt_f64_sum pt_first_strip pt_groups_add pt_groups_init pt_groups_run pt_insert_dim pt_narrowed pt_next_strip pt_real_type pt_result_type pt_selected pt_size pt_strip_offset pt_strip_read',
    ),
    'kernels/portable/reduction/drivers/order.c': (
        'pt_count_nan pt_first_positions pt_position_of_rank pt_sort_key',
        'pt_sort_words',
    ),
    'kernels/portable/reduction/drivers/pixel_groups.c': (
        'pt_normalize_pixel_groups',
        '',
    ),
    'kernels/portable/reduction/drivers/word_sort.c': (
        'pt_sort_words',
        '',
    ),
    'kernels/portable/reduction/extremes.c': (
        'pt_op_amax pt_op_amin pt_op_argmax pt_op_argmin pt_op_max_dim_max pt_op_max_unary pt_op_min_dim_min pt_op_min_unary',
        'pt_block_pick pt_block_store pt_compute_type pt_expect_kind pt_f64_max pt_f64_min pt_first_strip pt_groups_add pt_groups_run pt_next_strip pt_reduce_dim pt_reduce_dims pt_reduction_groups pt_reduction_output pt_strip_offset pt_strip_read',
    ),
    'kernels/portable/reduction/histogram.c': (
        'pt_op_histc',
        'pt_convert pt_expect_kind pt_real_type pt_size',
    ),
    'kernels/portable/reduction/normalization.c': (
        'pt_op_native_batch_norm pt_op_native_batch_norm_legit pt_op_native_batch_norm_legit_no_stats pt_op_native_batch_norm_legit_no_training pt_op_native_group_norm pt_op_native_layer_norm',
        'pt_batch_norm_init pt_block_average pt_block_load pt_block_moments pt_block_store pt_copy pt_f64_affine pt_first_strip pt_group_norm_init pt_groups_run pt_inverse_std pt_layer_norm_init pt_next_strip pt_norm_groups pt_norm_parameter pt_normalize_pixel_groups pt_output_like pt_real_type pt_strip_term pt_strip_transform',
    ),
    'kernels/portable/reduction/reduction.c': (
        'pt_op_any pt_op_any_all pt_op_any_dims pt_op_mean pt_op_mean_dtype pt_op_prod pt_op_prod_int pt_op_sum_intlist pt_op_var pt_op_var_correction pt_op_var_mean_correction',
        'pt_adder pt_block_average pt_block_moments pt_block_store pt_block_sum pt_compute_type pt_convert pt_dim_set pt_dtype_argument pt_expect_kind pt_first_strip pt_groups_run pt_next_strip pt_reduce_dim pt_reduce_dims pt_reduction_groups pt_reduction_output pt_strip_offset pt_strip_read pt_total_dtype',
    ),
    'kernels/portable/reduction/row_norm.c': (
        'pt_op_layer_norm pt_op_rms_norm',
        'pt_expect_dtype pt_expect_tensor pt_output_like',
    ),
    'kernels/portable/reduction/scan.c': (
        'pt_op_cummax pt_op_cummin pt_op_cumprod pt_op_cumsum pt_op_logcumsumexp',
        'pt_block_load pt_compute_type pt_convert pt_copy pt_dim pt_expect_kind pt_first_strip pt_groups_add pt_groups_init pt_groups_run pt_next_strip pt_strip_offset pt_strip_read pt_strip_target pt_strip_write pt_total_dtype',
    ),
    'kernels/portable/reduction/searching.c': (
        'pt_op_bucketize_tensor pt_op_searchsorted_tensor',
        'pt_convert pt_expect_indices pt_expect_kind pt_expect_rank pt_expect_size pt_expect_tensor pt_loop_lanes pt_loop_next pt_loop_rows pt_result_type pt_sort_key',
    ),
    'kernels/portable/reduction/softmax.c': (
        'pt_op_log_softmax pt_op_softmax',
        'pt_block_fold pt_block_pick pt_compute_type pt_dim pt_expect_kind pt_f64_affine pt_f64_max pt_f64_powers pt_f64_scaled_powers pt_first_strip pt_groups_add pt_groups_init pt_groups_run pt_next_strip pt_output_like pt_strip_transform',
    ),
    'kernels/portable/reduction/sorting.c': (
        'pt_op_kthvalue_values pt_op_median_dim_values pt_op_nanmedian pt_op_nanmedian_dim_values pt_op_sort_values pt_op_sort_values_stable pt_op_topk_values',
        'pt_count_nan pt_dim pt_expect_kind pt_fill pt_first_positions pt_insert_dim pt_loop_lanes pt_loop_next pt_narrowed pt_output_like pt_position_of_rank pt_reduction_output pt_take',
    ),
    'kernels/portable/released/banded_convolution.c': (
        'pt_op_banded_convolution',
        'pt_fused_prepare pt_fused_run_band pt_input_range pt_prepare_epilogue pt_size',
    ),
    'kernels/portable/released/chained_convolution.c': (
        'pt_op_chained_convolution',
        'pt_expect_rank pt_fused_images pt_fused_prepare pt_fused_run_band pt_fused_weights pt_input_range pt_prepare_epilogue',
    ),
    'kernels/portable/sequence/attention.c': (
        'pt_op_attention',
        'pt_attention_run pt_attention_scratch pt_expect_broadcasts pt_expect_dtype pt_expect_rank pt_expect_size',
    ),
    'kernels/portable/sequence/cached_attention.c': (
        'pt_op_cached_attention',
        'pt_attention_run pt_attention_scratch pt_convert pt_expect_broadcasts pt_expect_dtype pt_expect_indices pt_expect_kind pt_expect_rank pt_expect_shape pt_expect_tensor',
    ),
    'kernels/portable/sequence/drivers/attention.c': (
        'pt_attention_run pt_attention_scratch',
        'pt_attend_packed pt_attend_streamed pt_attention_row pt_packed_floats pt_sight_through pt_streamed_floats',
    ),
    'kernels/portable/sequence/drivers/attention_heads.c': (
        'pt_attention_row pt_read_head',
        'pt_convert',
    ),
    'kernels/portable/sequence/drivers/attention_mask.c': (
        'pt_mask_scores pt_sight_through',
        '',
    ),
    'kernels/portable/sequence/drivers/attention_packed.c': (
        'pt_attend_packed pt_packed_floats',
        'pt_attention_row pt_convert pt_mask_scores pt_read_head pt_sight_through',
    ),
    'kernels/portable/sequence/drivers/attention_streamed.c': (
        'pt_attend_streamed pt_streamed_floats',
        'pt_attention_row pt_convert pt_mask_scores pt_read_head pt_sight_through',
    ),
    'kernels/portable/sequence/drivers/fourier.c': (
        'pt_fourier pt_fourier_bound pt_fourier_need pt_fourier_reserve',
        'pt_loop_lanes pt_loop_next pt_real_type',
    ),
    'kernels/portable/sequence/fft.c': (
        'pt_op_fft_c2c pt_op_fft_c2r pt_op_fft_r2c',
        'pt_dim pt_dim_set pt_expect_kind pt_fourier pt_fourier_bound pt_fourier_need pt_fourier_reserve pt_output_copy pt_output_like pt_promote pt_real_type pt_size',
    ),
    'kernels/portable/sequence/hadamard.c': (
        'pt_op_fast_hadamard_transform',
        'pt_compute_type pt_convert pt_expect_kind pt_output_like pt_real_type',
    ),
    'kernels/portable/sequence/llama.c': (
        'pt_op_custom_quantized_sdpa pt_op_custom_sdpa pt_op_sdpa_with_kv_cache pt_op_update_cache pt_op_update_cache_with_indices',
        'pt_attention_run pt_attention_scratch pt_copy pt_expect_dtype pt_expect_indices pt_expect_kind pt_expect_rank pt_expect_size pt_expect_tensor pt_narrowed pt_slice pt_zero',
    ),
    'kernels/portable/sequence/recurrent.c': (
        'pt_op_gru pt_op_lstm',
        'pt_bounded pt_expect_tensor pt_fused_run pt_fused_weights pt_prepare_recurrence pt_size',
    ),
    'kernels/portable/sequence/recurrent_backward.c': (
        'pt_op_gru_backward pt_op_lstm_backward',
        'pt_bounded pt_expect_tensor pt_gemm_f32 pt_gemm_init pt_output_like pt_prepare_recurrence pt_size',
    ),
    'kernels/portable/sequence/rotary.c': (
        'pt_op_rotary',
        'pt_broadcast pt_expect_dtype pt_expect_room',
    ),
    'kernels/portable/sequence/shift.c': (
        'pt_op_shift_in_inplace',
        'pt_axis pt_copy pt_expect_tensor pt_narrowed',
    ),
    'kernels/portable/training/activation_backward.c': (
        'pt_op_gelu_backward pt_op_gelu_tanh_backward pt_op_sigmoid_backward pt_op_silu_backward pt_op_tanh_backward',
        'pt_expect_dtype pt_expect_tensor pt_map2',
    ),
    'kernels/portable/training/apply_gradient.c': (
        'pt_op_apply_gradient_inplace',
        'pt_expect_dtype pt_expect_tensor pt_size',
    ),
    'kernels/portable/training/cross_entropy.c': (
        'pt_op_cross_entropy_backward pt_op_nll_loss',
        'pt_expect_tensor pt_output_like',
    ),
    'kernels/portable/training/elementwise_backward.c': (
        'pt_op_add_backward pt_op_addcdiv_backward pt_op_addcmul_backward pt_op_copy_backward pt_op_mul_backward pt_op_where_backward',
        'pt_broadcast pt_compute_type pt_expand pt_expect_broadcasts pt_expect_kind pt_expect_shape pt_map_run pt_output_like pt_promote pt_sum_map_to',
    ),
    'kernels/portable/training/normalization_backward.c': (
        'pt_op_native_batch_norm_backward pt_op_native_group_norm_backward pt_op_native_layer_norm_backward',
        'pt_batch_norm_init pt_block_average pt_block_load pt_block_store pt_block_sum pt_expect_tensor pt_f64_affine pt_f64_gradient pt_f64_gradient_sum pt_f64_sum pt_first_strip pt_group_norm_init pt_groups_run pt_inverse_std pt_layer_norm_init pt_next_strip pt_norm_groups pt_norm_parameter pt_norm_statistic pt_output_like pt_strip_read pt_strip_target pt_strip_term pt_strip_write',
    ),
    'kernels/portable/training/pool_backward.c': (
        'pt_op_adaptive_avg_pool2d_backward pt_op_avg_pool2d_backward pt_op_max_pool2d_with_indices_backward',
        'pt_adaptive_windows pt_convert pt_each_window pt_expect_image pt_expect_kind pt_expect_rank pt_expect_tensor pt_fixed_windows pt_output_like pt_plane_windows pt_real_type pt_window_divisor',
    ),
    'kernels/portable/training/pool_winners.c': (
        'pt_op_max_pool_winners pt_op_max_pool_winners_backward',
        'pt_each_window pt_expect_dtype pt_expect_tensor pt_fixed_windows pt_pool_into pt_sizes',
    ),
    'kernels/portable/training/saturation_mask.c': (
        'pt_op_int8_saturation_mask pt_op_masked_gradient pt_op_saturation_mask',
        'pt_bounded pt_expect_dtype pt_expect_tensor pt_loop_in_order pt_loop_next pt_output_like',
    ),
    'kernels/portable/window/avg_pool.c': (
        'pt_op_adaptive_avg_pool2d pt_op_adaptive_avg_pool3d pt_op_avg_pool2d pt_op_avg_pool3d',
        'pt_adaptive_windows pt_convert pt_expect_image pt_expect_kind pt_fixed_windows pt_pool_into pt_real_type pt_window_divisor',
    ),
    'kernels/portable/window/col2im.c': (
        'pt_op_col2im',
        'pt_expect_kind pt_expect_size pt_insert_dim pt_loop_next pt_loop_rows pt_read_window_axis pt_scatter_sum pt_size pt_slice pt_window_item pt_zero',
    ),
    'kernels/portable/window/convolution.c': (
        'pt_op_convolution pt_op_convolution_backward',
        'pt_expect_dtype pt_expect_kind pt_expect_rank pt_expect_size pt_expect_tensor pt_fit_transposed_windows pt_fit_windows pt_gemm_init pt_gemm_run pt_image_gradient_by_taps pt_insert_dim pt_output_like pt_read_window_axis pt_size pt_sum_to pt_unfolded_convolution pt_unfolded_weight_gradient pt_weight_gradient_by_taps pt_window_item',
    ),
    'kernels/portable/window/drivers/tap_gradients.c': (
        'pt_image_gradient_by_taps pt_weight_gradient_by_taps',
        'pt_window_run_at',
    ),
    'kernels/portable/window/drivers/winograd.c': (
        'pt_winograd_run pt_winograd_scratch',
        'pt_fused_panel',
    ),
    'kernels/portable/window/fused_convolution.c': (
        'pt_op_fused_convolution',
        'pt_fused_prepare pt_fused_run pt_prepare_epilogue',
    ),
    'kernels/portable/window/fused_pool.c': (
        'pt_op_fused_avg_pool pt_op_fused_max_pool',
        'pt_fused_images pt_fused_run pt_size',
    ),
    'kernels/portable/window/grid_sample.c': (
        'pt_op_grid_sampler_2d pt_op_grid_sampler_3d',
        'pt_bounded pt_convert pt_expect_image pt_expect_kind pt_expect_rank pt_expect_size pt_expect_tensor pt_real_type',
    ),
    'kernels/portable/window/max_pool.c': (
        'pt_op_adaptive_max_pool2d pt_op_adaptive_max_pool3d pt_op_max_pool2d_with_indices pt_op_max_pool3d_with_indices',
        'pt_adaptive_windows pt_expect_image pt_expect_kind pt_fixed_windows pt_pool_into',
    ),
    'kernels/portable/window/resize.c': (
        'pt_op_upsample_bilinear2d_aa pt_op_upsample_bilinear2d_vec pt_op_upsample_nearest2d_vec',
        'pt_convert pt_expect_image pt_expect_kind pt_expect_rank pt_real_type pt_window_item',
    ),
    'kernels/portable/window/transposed_convolution.c': (
        'pt_op_transposed_convolution',
        'pt_fused_prepare_transposed pt_fused_run pt_input_range pt_keep_outputs pt_prepare_epilogue',
    ),
    'kernels/portable/window/winograd_convolution.c': (
        'pt_op_winograd_activated pt_op_winograd_convolution',
        'pt_expect_rank pt_fused_images pt_fused_run pt_fused_weights pt_prepare_epilogue pt_size pt_winograd_run pt_winograd_scratch',
    ),
    'runtime/src/train/backup.c': (
        'pt_backup_size pt_check_buffers pt_close_backup pt_open_backup pt_place_backup',
        'pt_next_buffer pt_stays_finite',
    ),
    'runtime/src/train/checkpoint.c': (
        'pt_checkpoint_load pt_checkpoint_measure pt_checkpoint_save',
        'pt_crc32 pt_get_parameter pt_next_buffer pt_stream_close pt_stream_move',
    ),
    'runtime/src/train/finite.c': (
        'pt_all_finite pt_stays_finite',
        '',
    ),
    'runtime/src/train/parameters.c': (
        'pt_check_settings pt_get_parameter pt_next_buffer pt_trainer_init pt_trainer_measure pt_trainer_measure_backup',
        'pt_backup_size pt_moment_count pt_place_backup',
    ),
    'runtime/src/train/rules.c': (
        'pt_apply_update pt_moment_count pt_plan_update',
        '',
    ),
    'runtime/src/train/step.c': (
        'pt_train_step',
        'pt_all_finite pt_apply_update pt_check_buffers pt_check_settings pt_close_backup pt_get_parameter pt_open_backup pt_plan_update pt_stays_finite',
    ),
    'runtime/src/train/stream.c': (
        'pt_crc32 pt_stream_close pt_stream_move',
        '',
    ),
}
