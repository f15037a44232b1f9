"""A text classifier in Paddle that does not fit a 24 GiB card until its blocks are recomputed."""

import paddle
from paddle import nn

BATCH_SIZE = 48
LENGTH = 512
VOCABULARY = 30000


class Classifier(nn.Layer):
    def __init__(self, width: int = 768, depth: int = 12) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, width)
        self.blocks = nn.LayerList([nn.TransformerEncoderLayer(width, 12, 4 * width) for _ in range(depth)])
        self.head = nn.Linear(width, 2)

    def forward(self, ids: paddle.Tensor) -> paddle.Tensor:
        x = self.tokens(ids)
        for block in self.blocks:
            x = block(x)
        return self.head(x.mean(axis=1))


model = Classifier()
optimizer = paddle.optimizer.AdamW(1e-4, parameters=model.parameters())
for _ in range(1000):
    ids, labels = paddle.randint(0, VOCABULARY, [BATCH_SIZE, LENGTH]), paddle.randint(0, 2, [BATCH_SIZE])
    loss = nn.functional.cross_entropy(model(ids), labels)
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
