// The CUDA kernels that 16-bit tensors break, from the types that PyTorch's OpInfo lists and from trying its samples mixed.
import { oneOf } from "./calls";

/** They have no 16-bit form, or none in bfloat16, and autocast has no rule for them. */
export const NEEDS_FLOAT32 =
  oneOf(String.raw`i?[rh]?fft[2n]? i?stft view_as_complex complex polar angle (nan)?quantile histc
  inv(erse|_ex)? pinv(erse)? svd(vals|_lowrank)? pca_lowrank eigh? eigvalsh? qr geqrf ormqr householder_product cholesky\w*
  s?logdet det solve\w* triangular_solve tensor(inv|solve) lstsq lu lu_\w+ ldl_\w+ cond matrix_(power|rank) vander igammac?
  erfcx log_ndtr ndtri zeta \w*bessel_\w+ \w+_polynomial_\w+`);

/** They take no mixture of types, in an autocast region or outside. */
export const NEEDS_ONE_TYPE =
  oneOf(`lerp index_(add|copy|reduce) masked_scatter scatter scatter_reduce put heaviside isclose
  allclose cartesian_prod meshgrid`);

/** Only autocast lets these take a mixture of types. */
export const NEEDS_ONE_TYPE_OR_AUTOCAST =
  oneOf(String.raw`addmm addmv addbmm baddbmm b?mm mv matmul einsum v?dot vecdot inner
  tensordot cross linear bilinear conv(_transpose)?\dd grid_sample index_put scatter_add binary_cross_entropy`);

/** Only autocast lets these take 16 bits. */
export const NEEDS_FLOAT32_OR_AUTOCAST = oneOf("[cp]dist ctc_loss");
