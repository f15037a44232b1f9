"""Which module defines each layer."""

from _lazy_names import lazy_names

LAYERS_BY_MODULE = {
    "module": "Module",
    "container": "Sequential ModuleList ModuleDict ParameterDict ParameterList",
    "linear": "Identity Linear Bilinear",
    "activation": "ReLU SiLU Mish SELU Hardswish Hardsigmoid Hardtanh ReLU6 LeakyReLU ELU CELU Threshold "
    "GLU Softplus Softshrink Hardshrink Softmax Softmin LogSoftmax Sigmoid Tanh LogSigmoid "
    "Softsign Tanhshrink GELU Softmax2d RReLU PReLU",
    "conv": "Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d",
    "batchnorm": "BatchNorm1d BatchNorm2d BatchNorm3d SyncBatchNorm",
    "normalization": "LayerNorm RMSNorm GroupNorm LocalResponseNorm",
    "dropout": "Dropout Dropout1d Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout",
    "pooling": "MaxPool1d MaxPool2d MaxPool3d AvgPool1d AvgPool2d AvgPool3d AdaptiveAvgPool1d "
    "AdaptiveAvgPool2d AdaptiveAvgPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d "
    "AdaptiveMaxPool3d LPPool1d LPPool2d LPPool3d MaxUnpool1d MaxUnpool2d MaxUnpool3d",
    "sparse": "Embedding EmbeddingBag",
    "loss": "L1Loss MSELoss SmoothL1Loss HuberLoss NLLLoss CrossEntropyLoss BCELoss BCEWithLogitsLoss "
    "KLDivLoss PoissonNLLLoss GaussianNLLLoss CTCLoss SoftMarginLoss HingeEmbeddingLoss "
    "MultiLabelMarginLoss MultiLabelSoftMarginLoss MultiMarginLoss CosineEmbeddingLoss "
    "MarginRankingLoss TripletMarginLoss TripletMarginWithDistanceLoss",
    "adaptive": "AdaptiveLogSoftmaxWithLoss",
    "flatten": "Flatten Unflatten",
    "upsampling": "Upsample UpsamplingNearest2d UpsamplingBilinear2d",
    "padding": "ConstantPad1d ZeroPad1d ReflectionPad1d ReplicationPad1d CircularPad1d ConstantPad2d "
    "ZeroPad2d ReflectionPad2d ReplicationPad2d CircularPad2d ConstantPad3d ZeroPad3d "
    "ReflectionPad3d ReplicationPad3d CircularPad3d",
    "instancenorm": "InstanceNorm1d InstanceNorm2d InstanceNorm3d",
    "attention": "MultiheadAttention",
    "transformer": "TransformerEncoderLayer TransformerDecoderLayer TransformerEncoder TransformerDecoder Transformer",
    "rnn": "RNNBase RNN LSTM GRU RNNCellBase RNNCell LSTMCell GRUCell",
    "pixelshuffle": "PixelShuffle PixelUnshuffle",
    "channelshuffle": "ChannelShuffle",
    "fold": "Fold Unfold",
    "distance": "CosineSimilarity PairwiseDistance",
    "lazy": "LazyLinear LazyConv1d LazyConv2d LazyConv3d LazyConvTranspose1d LazyConvTranspose2d "
    "LazyConvTranspose3d LazyBatchNorm1d LazyBatchNorm2d LazyBatchNorm3d LazyInstanceNorm1d "
    "LazyInstanceNorm2d LazyInstanceNorm3d",
}

__getattr__ = lazy_names(__name__, LAYERS_BY_MODULE)
