"""Builds stand-ins for the published checkpoints: their architectures and file layouts, with seeded weights."""

import logging
import shutil
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer, MT5Config, MT5ForConditionalGeneration, XLMRobertaConfig, XLMRobertaModel

from unbabel_comet import RegressionMetric

logging.disable(logging.INFO)
XLM_R = "FacebookAI/xlm-roberta-base"


def build_tiny_encoder(folder):
    torch.manual_seed(1)
    shape = {"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 3, "num_attention_heads": 4}
    # Weights larger than usual, so that attention and positions tell on the score.
    config = XLMRobertaConfig.from_pretrained(XLM_R, initializer_range=0.1, **shape)
    XLMRobertaModel(config, add_pooling_layer=False).save_pretrained(folder)
    AutoTokenizer.from_pretrained(XLM_R).save_pretrained(folder)
    return str(folder)


@torch.no_grad()
def build_comet(folder, encoder, top_layer_counts):
    """wmt22-comet-da's settings on any XLM-RoBERTa, with a seeded layer mix and head."""
    torch.manual_seed(2)
    model = RegressionMetric(pretrained_model=encoder, layer_transformation="sparsemax", layer_norm=False)
    for scalar in model.layerwise_attention.scalar_parameters:
        scalar.normal_(std=0.1)
    model.layerwise_attention.scalar_parameters[-1].fill_(0.2 if top_layer_counts else -1)
    model.layerwise_attention.gamma.fill_(1.3)
    for layer in model.estimator.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.weight.normal_(std=layer.in_features**-0.5)

    Path(folder, "checkpoints").mkdir(parents=True, exist_ok=True)
    hparams = dict(model.hparams)
    Path(folder, "hparams.yaml").write_text(yaml.safe_dump(hparams))
    checkpoint = {
        "state_dict": model.state_dict(),
        "hyper_parameters": hparams,
        "pytorch-lightning_version": pytorch_lightning.__version__,
    }
    torch.save(checkpoint, Path(folder, "checkpoints", "model.ckpt"))


@torch.no_grad()
def build_metricx(folder, width, layers):
    """A seeded mT5, with XLM-RoBERTa's multilingual SentencePiece model in place of mT5's own."""
    torch.manual_seed(3)
    config = MT5Config(d_model=width, d_ff=2 * width, num_layers=layers, num_heads=4, d_kv=32)
    model = MT5ForConditionalGeneration(config)
    for name, parameter in model.named_parameters():
        if "relative_attention_bias" in name:
            parameter.normal_(std=2)

    # Aim the score's row at the middle of the scale, where clipping cannot hide a difference.
    ids = torch.randint(5, 250_000, (16, 40))
    states = model(ids, decoder_input_ids=ids[:, :1] * 0, output_hidden_states=True).decoder_hidden_states[-1]
    usual = states[:, 0].mean(dim=0)
    noise = torch.randn(width) * 4 / width**0.5
    model.lm_head.weight[250089] = noise + usual * (12 - noise @ usual) / (usual @ usual)

    model.save_pretrained(folder, safe_serialization=False)
    shutil.copyfile(hf_hub_download(XLM_R, "sentencepiece.bpe.model"), Path(folder, "spiece.model"))
    Path(folder, "tokenizer_config.json").write_text('{"extra_ids": 0, "pad_token": "<unk>"}')
