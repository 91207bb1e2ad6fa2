# shellcheck shell=bash
# `tiny` with a small LSTM in place of the Transformer.

: "${ARCHITECTURE:=lstm}"
: "${EMBEDDING_WIDTH:=48}"
: "${WIDTH:=48}"
: "${UPDATES:=600}"
: "${WARMUP_UPDATES:=30}"
: "${LEARNING_RATE:=0.015}"

# shellcheck source=scripts/presets/tiny.sh
source "${scripts:?}/presets/tiny.sh"
