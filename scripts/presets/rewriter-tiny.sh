# shellcheck shell=bash
# `rewriter` at a size that trains in two minutes on two cores. For trying things out.

: "${VOCABULARY_SIZE:=2000}"
: "${MIN_COUNT:=5}"
: "${MAX_TRAIN_PAIRS:=20000}"
: "${MAX_SENTENCES:=1000}"

: "${EMBEDDING_WIDTH:=48}"
: "${WIDTH:=64}"
: "${EXTRACTOR_FILTERS:=24}"
: "${EXTRACTOR_WIDTH:=48}"

: "${UPDATES:=600}"
: "${EXTRACTOR_UPDATES:=300}"
: "${REINFORCE_UPDATES:=250}"
: "${EXTRACTOR_BATCH_TOKENS:=12000}"
: "${PATIENCE:=0}"
: "${SCHEDULE:=budget}"
: "${WARMUP_UPDATES:=30}"
: "${LEARNING_RATE:=0.01}"
: "${EXTRACTOR_LEARNING_RATE:=0.005}"
: "${REINFORCE_LEARNING_RATE:=0.0005}"
: "${AUTOCAST:=off}"
: "${UPDATES_PER_CHECKPOINT:=150}"

: "${FAITHFUL:=yes}"

# shellcheck source=scripts/presets/rewriter.sh
source "${scripts:?}/presets/rewriter.sh"
