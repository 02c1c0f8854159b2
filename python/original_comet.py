"""A COMET checkpoint, as unbabel-comet loads and runs it."""

import logging
from pathlib import Path

import torch
from huggingface_hub import snapshot_download

from unbabel_comet import RegressionMetric, load_from_checkpoint

logging.disable(logging.INFO)


class Original:
    def __init__(self, checkpoint):
        folder = Path(checkpoint if Path(checkpoint).is_dir() else snapshot_download(checkpoint))
        file = folder / "checkpoints" / "model.ckpt"
        if not (file.is_file() and (folder / "hparams.yaml").is_file()):
            raise ValueError(f"{checkpoint} must hold hparams.yaml and checkpoints/model.ckpt")
        self.model = load_from_checkpoint(file).eval()
        if type(self.model) is not RegressionMetric:
            raise ValueError(f"{checkpoint} is a {type(self.model).__name__}, not of wmt22-comet-da's design")
        self.tokenizer = self.model.encoder.tokenizer.backend_tokenizer
        self.pad_id = self.model.encoder.tokenizer.pad_token_id
        self.max_tokens = self.model.encoder.max_positions - 2

    def score(self, rows):
        samples = [{"src": row["source"], "mt": row["response"], "ref": row["reference"]} for row in rows]
        return self.model.predict(samples, batch_size=1, gpus=0, progress_bar=False).scores

    def encoder(self):
        if self.model.layerwise_attention:
            self.freeze_layer_mix(self.model.layerwise_attention)
        return self.model.compute_sentence_embedding

    def freeze_layer_mix(self, mix):
        """Sparsemax cannot be traced, and gives some layers no weight: those at the top need not run."""
        weights = mix.transform_fn(torch.cat(list(mix.scalar_parameters)), dim=0)
        mix.num_layers = max(2, int(weights.nonzero().max()) + 1)
        mix.scalar_parameters = torch.nn.ParameterList(weights[: mix.num_layers].clone().split(1))
        mix.transform_fn = lambda weights, dim: weights
        stack = self.model.encoder.model.encoder
        stack.layer = stack.layer[: mix.num_layers - 1]

    def head(self, source, response, reference):
        return self.model.estimate(source, response, reference).score
