"""The configurations of the operator sweep: a family, statements that make the inputs, and one call."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple


class Case(NamedTuple):
    family: str
    inputs: str
    call: str
    context: str = ""


AMP = "torch.autocast(DEVICE, dtype=bf16)"
NO_GRAD = "torch.no_grad()"


def images(dtype: str = "f32") -> list[str]:
    """One shape as contiguous, channels-last, transposed and sliced."""
    return [
        f"x = t(6, 32, 20, 28, dtype={dtype})",
        f"x = last(t(6, 20, 28, 32, dtype={dtype}))",
        f"x = t(6, 32, 28, 20, dtype={dtype}).transpose(2, 3)",
        f"x = t(6, 48, 20, 28, dtype={dtype})[:, :32]",
    ]


def tokens(dtype: str = "f32") -> list[str]:
    return [f"x = t(6, 50, 96, dtype={dtype})", f"x = t(6, 96, 50, dtype={dtype}).transpose(1, 2)"]


def convolutions() -> Iterator[Case]:
    for x in [*images(), "x = c(6, 32, 20, 28)"]:
        yield Case("conv", f"{x}; w = p(40, 32, 3, 3); b = p(40)", "F.conv2d(x, w, b, padding=1)")
        yield Case("conv", f"{x}; w = p(32, 1, 3, 3); b = p(32)", "F.conv2d(x, w, b, padding=1, groups=32)")
        yield Case("conv", f"{x}; w = p(32, 40, 4, 4); b = p(40)", "F.conv_transpose2d(x, w, b, 2, 1)")
    x = images()[0]
    yield Case("conv", f"{x}; w = last(p(40, 3, 3, 32))", "F.conv2d(x, w)")
    yield Case("conv", f"{x}; w = c(40, 32, 3, 3)", "F.conv2d(x, w)")
    yield Case("conv", f"{x}; w = p(40, 32, 4, 4)", "F.conv2d(x, w, padding='same')")
    yield Case("conv", f"{x}; w = p(40, 32, 3, 3); b = p(40)", "F.conv2d(x, w, b)", AMP)
    yield Case("conv", f"{x}; w = p(32, 1, 7, 7); b = p(32)", "F.conv2d(x, w, b, groups=32)", AMP)
    yield Case("conv", "x = t(32, 20, 28); w = p(40, 32, 3, 3)", "F.conv2d(x, w)")
    for x in ["x = t(6, 32, 200)", "x = t(6, 200, 32).transpose(1, 2)"]:
        yield Case("conv", f"{x}; w = p(40, 32, 5); b = p(40)", "F.conv1d(x, w, b, 2)")
        yield Case("conv", f"{x}; w = p(32, 1, 5); b = p(32)", "F.conv1d(x, w, b, groups=32)")
        yield Case("conv", f"{x}; w = p(32, 40, 4); b = p(40)", "F.conv_transpose1d(x, w, b, 2)")
    for x in ["x = t(2, 16, 10, 12, 14)", "x = last(t(2, 10, 12, 14, 16))"]:
        yield Case("conv", f"{x}; w = p(24, 16, 3, 3, 3); b = p(24)", "F.conv3d(x, w, b, padding=1)")
        yield Case("conv", f"{x}; w = p(16, 1, 3, 3, 3); b = p(16)", "F.conv3d(x, w, b, groups=16)")
        yield Case("conv", f"{x}; w = p(16, 24, 2, 2, 2); b = p(24)", "F.conv_transpose3d(x, w, b, 2)")


def norms() -> Iterator[Case]:
    stats = "m = c(32); v = c(32); w = p(32); b = p(32)"
    others = ["x = t(300, 32)", "x = t(6, 32, 200)", "x = last(t(6, 200, 32))", "x = t(2, 32, 6, 10, 14)"]
    for x, train in product([*images(), *images("bf16")[:2], *images("f16")[:2], *others], [True, False]):
        yield Case("batch_norm", f"{x}; {stats}", f"F.batch_norm(x, m, v, w, b, {train})")
    for shape in ["64, 56, 56, 32", "64, 28, 28, 512"]:
        channels = shape.split()[-1]
        inputs = f"x = last(t({shape}, dtype=f16)); {stats.replace('32', channels)}"
        yield Case("batch_norm", inputs, "F.batch_norm(x, m, v, w, b, True)")
    for x in images()[:2]:
        yield Case("batch_norm", f"{x}; {stats}", "F.batch_norm(x, m, v, None, None, True)")
        yield Case("batch_norm", f"{x}; {stats}", "F.batch_norm(x, m, v, w, b, False)", NO_GRAD)
    for x in [*images(), images("bf16")[0], others[1]]:
        amp = AMP if "bf16" in x else ""
        yield Case("instance_norm", x, "F.instance_norm(x)", amp)
        yield Case("instance_norm", f"{x}; {stats}", "F.instance_norm(x, None, None, w, b)", amp)
        yield Case("group_norm", f"{x}; w = p(32); b = p(32)", "F.group_norm(x, 8, w, b)", amp)
    yield Case("instance_norm", f"{images()[0]}; {stats}", "F.instance_norm(x, m, v, w, b)")
    yield Case("group_norm", images()[0], "F.group_norm(x, 8)")
    yield Case("group_norm", images("bf16")[0], "F.group_norm(x, 8)")
    for dtype in ["f32", "bf16"]:
        for x in [*tokens(dtype), f"x = t(200000, 96, dtype={dtype})"]:
            affine = f"{x}; w = p(96, dtype={dtype}); b = p(96, dtype={dtype})"
            yield Case("layer_norm", affine, "F.layer_norm(x, (96,), w, b)")
            yield Case("layer_norm", x, "F.layer_norm(x, (96,))")
            yield Case("rms_norm", affine, "F.rms_norm(x, (96,), w)")
            yield Case("rms_norm", x, "F.rms_norm(x, (96,))")
        for call in ["F.layer_norm(x, (96,), w)", "F.rms_norm(x, (96,), w)"]:
            yield Case(call[2:].split("(")[0], f"{tokens(dtype)[0]}; w = p(96)", call, AMP)
    yield Case("composite", images()[0], "F.local_response_norm(x, 5)")
    yield Case("weight_norm", "v = p(40, 32, 5); g = p(40, 1, 1)", "torch._weight_norm(v, g, 0)")


def resampling() -> Iterator[Case]:
    calls = {
        "pool": [
            "F.max_pool2d(x, 3, 2, 1)",
            "F.avg_pool2d(x, 2)",
            "F.adaptive_avg_pool2d(x, 1)",
            "F.adaptive_avg_pool2d(x, (5, 3))",
            "F.adaptive_max_pool2d(x, (5, 3))",
        ],
        "interpolate": [
            *(f"F.interpolate(x, scale_factor=2, mode='{mode}')" for mode in ["nearest", "bilinear", "bicubic"]),
            "F.interpolate(x, size=(9, 11), mode='bilinear', antialias=True)",
        ],
        "pad": [f"F.pad(x, (1, 2, 3, 4), mode='{mode}')" for mode in ["constant", "reflect", "replicate", "circular"]],
        "rearrange": ["F.unfold(x, 3, padding=1)", "F.pixel_shuffle(x, 2)", "F.pixel_unshuffle(x, 2)"],
        "dropout": ["F.dropout(x, 0.1)", "F.dropout(x, 0.1, inplace=True)", "F.dropout2d(x, 0.1)"],
    }
    for family, listed in calls.items():
        for call in listed:
            yield from (Case(family, x, call) for x in images())
            yield Case(family, images("bf16")[0], call, AMP)
    for family, call in [("pool", "F.max_pool2d(x, 2)"), ("dropout", "F.dropout(x, 0.1)")]:
        yield Case(family, images()[0], call, NO_GRAD)
    for call in ["F.dropout(x, 0.0)", "F.dropout(x, 1.0)", "F.dropout(x, 0.1, False)", "F.alpha_dropout(x, 0.1, True)"]:
        yield Case("dropout", images()[0], call)
    for call in ["F.interpolate(x, size=(20, 28))", "F.interpolate(x, size=(5, 7), mode='area')"]:
        yield Case("interpolate", images()[0], call)
    yield Case("interpolate", "x = last(t(6, 20, 28, 3))", "F.interpolate(x, scale_factor=2, mode='bilinear')")
    yield Case("pool", images()[0], "F.max_pool2d(x, 3, 2, ceil_mode=True)")
    yield Case("pool", images()[0], "F.max_unpool2d(*F.max_pool2d(x, 2, return_indices=True), 2)")
    yield Case("pool", images()[0], "F.lp_pool2d(x, 2, 2)")
    yield Case("rearrange", images()[0], "F.channel_shuffle(x, 4)")
    yield Case("rearrange", "x = t(6, 72, 560)", "F.fold(x, (20, 28), 3, padding=1)")
    shapes = [(1, "t(6, 32, 200)"), (1, "last(t(6, 200, 32))"), (3, "t(2, 16, 10, 12, 14)")]
    for rank, x in [*shapes, (3, "last(t(2, 10, 12, 14, 16))")]:
        for name in ["max_pool", "avg_pool", "adaptive_avg_pool", "adaptive_max_pool"]:
            yield Case("pool", f"x = {x}", f"F.{name}{rank}d(x, 2)")
        yield Case("pool", f"x = {x}", f"F.adaptive_avg_pool{rank}d(x, 1)")
        for mode in ["nearest", "linear" if rank == 1 else "trilinear"]:
            yield Case("interpolate", f"x = {x}", f"F.interpolate(x, scale_factor=2, mode='{mode}')")
        yield Case("pad", f"x = {x}", f"F.pad(x, {(1, 2) * rank}, mode='reflect')")
    for x, grid, mode in product(images()[:2], ["t", "c"], ["True", "False"]):
        yield Case("grid", f"{x}; grid = {grid}(6, 15, 17, 2)", f"F.grid_sample(x, grid, align_corners={mode})")
    yield Case("grid", "x = t(6, 2, 3)", "F.affine_grid(x, (6, 3, 20, 28), align_corners=False)")


def softmaxes() -> Iterator[Case]:
    for name in ["softmax", "log_softmax"]:
        for x, dim in product(tokens(), [-1, 1]):
            yield Case("softmax", x, f"F.{name}(x, {dim})")
        for x in [tokens("bf16")[0], tokens("f16")[0]]:
            yield Case("softmax", x, f"F.{name}(x, -1)")
            yield Case("softmax", x, f"F.{name}(x, -1, dtype=f32)")
            yield Case("softmax", x, f"F.{name}(x, -1)", AMP)


def embeddings() -> Iterator[Case]:
    for rows, batch, dtype in product([7, 900, 30000], [6, 400], ["f32", "bf16"]):
        yield Case("embedding", f"i = ids({rows}, {batch}, 50); w = p({rows}, 96, dtype={dtype})", "F.embedding(i, w)")
    for rows in [20, 65, 256]:
        yield Case("embedding", f"i = ids({rows}, 400, 50); w = p({rows}, 384)", "F.embedding(i, w)")
    yield Case("embedding", "i = ids(900, 400, 51)[:, :-1]; w = p(900, 96)", "F.embedding(i, w, padding_idx=0)")
    yield Case("embedding", "i = ids(900, 400, 50); w = p(900, 96)", "F.embedding(i, w).transpose(0, 1).contiguous()")
    yield Case("embedding", "i = ids(900, 400, 50); w = p(900, 96)", "F.embedding(i, w, sparse=True)")
    for mode, rows in product(["sum", "mean", "max"], [900, 30000]):
        yield Case("embedding", f"i = ids({rows}, 400, 50); w = p({rows}, 96)", f"F.embedding_bag(i, w, mode='{mode}')")
    bags = "i = ids(900, 20000); o = torch.arange(0, 20000, 50, device=DEVICE); w = p(900, 96)"
    yield Case("embedding", bags, "F.embedding_bag(i, w, o, mode='sum', sparse=True)")
    yield Case("embedding", f"{bags}; s = c(20000)", "F.embedding_bag(i, w, o, mode='sum', per_sample_weights=s)")
    yield Case("embedding", "i = ids(90, 400)", "F.one_hot(i, 90)")


def attention() -> Iterator[Case]:
    def qkv(
        dtype: str, size: int = 64, queries: int = 200, keys: int = 200, groups: int = 6, split: bool = True
    ) -> str:
        def one(length: int, heads: int) -> str:
            if split:
                return f"t(3, {length}, {heads}, {size}, dtype={dtype}).transpose(1, 2)"
            return f"t(3, {heads}, {length}, {size}, dtype={dtype})"

        return f"q = {one(queries, 6)}; k = {one(keys, groups)}; v = {one(keys, groups)}"

    def case(inputs: str, options: str = "", context: str = "") -> Case:
        return Case("attention", inputs, f"F.scaled_dot_product_attention(q, k, v{options})", context)

    for dtype in ["f32", "bf16"]:
        for options in ["", ", is_causal=True", ", dropout_p=0.1"]:
            yield case(qkv(dtype), options)
        yield case(qkv(dtype), context=NO_GRAD)
        yield case(qkv(dtype, split=False))
        yield case(qkv(dtype, queries=1024, keys=1024), ", is_causal=True")
        yield case(qkv(dtype, queries=1024, keys=77))
        yield case(qkv(dtype, queries=1), context=NO_GRAD)
        yield case(qkv(dtype, queries=1, keys=2000), context=NO_GRAD)
        yield case(qkv(dtype, groups=2), ", enable_gqa=True, is_causal=True")
        yield case(f"{qkv(dtype, groups=2)}; m = keep(3, 1, 200, 200)", ", m, enable_gqa=True")
        yield from (case(qkv(dtype, size)) for size in [18, 20, 32, 80, 128, 160, 256, 512])
        for mask in ["keep(3, 1, 200, 200)", "keep(3, 1, 1, 200)", f"c(200, 200, dtype={dtype})"]:
            yield case(f"{qkv(dtype)}; m = {mask}", ", m")
        for mask in ["keep(3, 1, 49, 49)", f"c(3, 6, 1, 49, dtype={dtype})", f"t(1, 6, 49, 49, dtype={dtype})"]:
            yield case(f"{qkv(dtype, queries=49, keys=49)}; m = {mask}", ", m")
        yield case(f"q, k, v = t(3, 200, 3, 6, 64, dtype={dtype}).permute(2, 0, 3, 1, 4).unbind(0)")
        yield case("; ".join(f"{name} = t(18, 200, 64, dtype={dtype})" for name in "qkv"))
        yield case("; ".join(f"{name} = t(3, 6, 64, 200, dtype={dtype}).transpose(2, 3)" for name in "qkv"))
        yield case("; ".join(f"{name} = t(200, 3, 6, 64, dtype={dtype}).permute(1, 2, 0, 3)" for name in "qkv"))
    yield case(qkv("f16"), ", is_causal=True")
    yield case(qkv("bf16"), ").transpose(1, 2).reshape(3, 200, 384")
    yield case(qkv("bf16", split=False), ").transpose(1, 2).reshape(3, 200, 384")
    yield case(qkv("f32", split=False), ").contiguous(")
    yield case(qkv("f32"), ", is_causal=True", AMP)
    yield case(qkv("f64"), ", is_causal=True, dropout_p=0.1")
    for backend in ["FLASH_ATTENTION", "EFFICIENT_ATTENTION", "MATH"]:
        forced = f"nn.attention.sdpa_kernel(nn.attention.SDPBackend.{backend})"
        for inputs in [qkv("bf16"), qkv("bf16", split=False), qkv("bf16", 128, 1024, 1024), qkv("bf16", 40)]:
            yield case(inputs, ", is_causal=True", forced)
        if backend == "FLASH_ATTENTION":
            yield case(qkv("bf16", groups=2), ", enable_gqa=True, dropout_p=0.1", forced)
    layer = "x = t(6, 50, 128); m = ~keep(6, 50); layer = nn.MultiheadAttention(128, 4, batch_first=True).to(DEVICE)"
    for options in ["", ", need_weights=False", ", key_padding_mask=m", ", key_padding_mask=m, need_weights=False"]:
        yield Case("multi_head", layer, f"layer(x, x, x{options})")
        yield Case("multi_head", f"{layer}.eval()", f"layer(x, x, x{options})", NO_GRAD)
    yield Case("multi_head", f"{layer}; z = t(6, 30, 128)", "layer(x, z, z, need_weights=False)")
    block = "layer = nn.TransformerEncoderLayer(128, 4, 320, batch_first=True).to(DEVICE).eval()"
    for options in ["", ", src_key_padding_mask=m"]:
        yield Case("multi_head", f"x = c(6, 50, 128); m = ~keep(6, 50); {block}", f"layer(x{options})", NO_GRAD)


def recurrent() -> Iterator[Case]:
    for kind in ["LSTM", "GRU", "RNN"]:
        for options in ["", ", 2, batch_first=True", ", 2, bidirectional=True, dropout=0.1"]:
            yield Case("rnn", f"x = t(30, 20, 96); layer = nn.{kind}(96, 160{options}).to(DEVICE)", "layer(x)")
        inputs = f"x = t(30, 20, 96); layer = nn.{kind}(96, 160).to(DEVICE)"
        yield from (Case("rnn", inputs, "layer(x)", context) for context in [AMP, NO_GRAD])
        yield Case("rnn", inputs, "layer(x)[1]")
        cell = f"x = t(20, 96); h = t(20, 160); layer = nn.{kind}Cell(96, 160).to(DEVICE)"
        call = "layer(x, (h, h))" if kind == "LSTM" else "layer(x, h)"
        yield from (Case("rnn_cell", cell, call, context) for context in ["", AMP])
    yield Case("rnn", "x = t(30, 20, 96); layer = nn.LSTM(96, 160, proj_size=48).to(DEVICE)", "layer(x)")
    yield Case("rnn", "x = t(30, 20, 96, dtype=bf16); layer = nn.LSTM(96, 160).to(DEVICE, bf16)", "layer(x)")
    packed = "nn.utils.rnn.pad_packed_sequence(layer(nn.utils.rnn.pack_padded_sequence(x, [30] * 20))[0])"
    yield Case("rnn", "x = t(30, 20, 96); layer = nn.LSTM(96, 160).to(DEVICE)", packed)


def losses() -> Iterator[Case]:
    for options in ["", ", reduction='none'", ", label_smoothing=0.1", ", weight=c(90)"]:
        yield Case("loss", "x = t(300, 90); i = ids(90, 300)", f"F.cross_entropy(x, i{options})")
        yield Case("loss", "x = t(6, 90, 10, 14); i = ids(90, 6, 10, 14)", f"F.cross_entropy(x, i{options})")
        yield Case("loss", "x = t(300, 90); z = c(300, 90)", f"F.cross_entropy(x, z{options})")
    yield Case("loss", "x = t(6, 50, 90).transpose(1, 2); i = ids(90, 6, 50)", "F.cross_entropy(x, i)")
    for dtype, context in [("bf16", ""), ("bf16", AMP), ("f16", AMP)]:
        yield Case("loss", f"x = t(300, 90, dtype={dtype}); i = ids(90, 300)", "F.cross_entropy(x, i)", context)
    pair = "x = t(300, 90); z = c(300, 90)"
    names = ["mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "binary_cross_entropy", "kl_div"]
    for name in [*names, "binary_cross_entropy_with_logits", "soft_margin_loss"]:
        yield Case("loss", pair, f"F.{name}(x, z)")
        yield Case("loss", pair, f"F.{name}(x, z, reduction='none')")
        if name not in ("binary_cross_entropy", "soft_margin_loss"):
            yield Case("loss", "x = t(300, 90, dtype=bf16); z = t(300, 90)", f"F.{name}(x, z)", AMP)
    for call in [
        "F.binary_cross_entropy_with_logits(x, z, pos_weight=c(90))",
        "F.kl_div(x, z, reduction='batchmean', log_target=True)",
        "F.poisson_nll_loss(x, z)",
        "F.hinge_embedding_loss(x, z)",
        "F.multilabel_soft_margin_loss(x, z)",
        "F.margin_ranking_loss(x, z, z)",
        "F.cosine_embedding_loss(x, z, c(300))",
        "F.triplet_margin_loss(x, z, z)",
        "F.multi_margin_loss(x, ids(90, 300))",
    ]:
        yield Case("loss", pair, call)
    yield Case("loss", "x = t(80, 6, 30); i = ids(29, 6, 20) + 1", "F.ctc_loss(x, i, [80] * 6, [20] * 6)")
    for call in ["F.normalize(x)", "F.cosine_similarity(x, z)", "F.pairwise_distance(x, z)", "F.gumbel_softmax(x)"]:
        yield Case("composite", pair, call)
    yield Case("composite", f"{pair}; w = p(7, 90, 90)", "F.bilinear(x, z, w)")
    for name in ["glu", "logsigmoid", "softsign", "tanhshrink", "softplus", "relu6", "hardswish", "mish", "selu"]:
        yield Case("activation", "x = t(300, 90)", f"F.{name}(x)")
    yield Case("activation", "x = t(300, 90); w = p(90)", "F.prelu(x, w)")


def second_order() -> Iterator[Case]:
    """Gradients that are differentiated again, as in a gradient penalty."""
    x = f"{images()[0]}; g = t(6, 32, 20, 28)"
    for inputs, call in [
        ("; w = p(32, 32, 3, 3); b = p(32)", "F.conv2d(x, w, b, padding=1)"),
        ("; w = p(32); b = p(32)", "F.batch_norm(x, None, None, w, b, True)"),
        ("; w = p(32); b = p(32)", "F.instance_norm(x, None, None, w, b)"),
        ("", "F.instance_norm(x)"),
        ("; w = p(32); b = p(32)", "F.group_norm(x, 8, w, b)"),
        ("; w = p(32, 20, 28); b = p(32, 20, 28)", "F.layer_norm(x, (32, 20, 28), w, b)"),
        ("", "F.leaky_relu(x, 0.2)"),
        ("", "F.dropout(x, 0.2)"),
        ("", "F.softmax(x, -1)"),
        ("", "F.avg_pool2d(x, 3, 1, 1)"),
        ("", "F.max_pool2d(x, 3, 1, 1)"),
    ]:
        yield Case("second_order", x + inputs, f"torch.autograd.grad({call}, x, g, create_graph=True)")
    strided = f"{images()[0]}; g = t(6, 40, 10, 14); w = p(40, 32, 4, 4)"
    yield Case("second_order", strided, "torch.autograd.grad(F.conv2d(x, w, None, 2, 1), x, g, create_graph=True)")


def all_cases() -> list[Case]:
    families = [convolutions, norms, resampling, softmaxes, embeddings, attention, recurrent, losses, second_order]
    return [case for family in families for case in family()]
