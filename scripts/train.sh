#!/usr/bin/env bash
# Stage 2: train on WORK/prepared, leaving WORK/checkpoints and the model folder WORK/model.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/launch.sh
source "$scripts/launch.sh"

[[ $# -ge 1 ]] || fail "usage: $0 WORK [FAIRSEQ_TRAIN_FLAGS...]"
open_work_folder "$1"
shift
((NODE_RANK > 0)) || lock_work training
# shellcheck source=scripts/phases.sh
source "$scripts/phases.sh"
checkpoints=$work/checkpoints

longest=$((source_positions > target_positions ? source_positions : target_positions))
if [[ $BATCHES_PER_UPDATE == auto ]]; then # one for each process; a run keeps what it began with
  BATCHES_PER_UPDATE=$(sed -n "s/^\([0-9]*\) batches of $BATCH_TOKENS tokens.*/\1/p" "$checkpoints/stamp" 2>/dev/null || true)
fi
most=$((${BATCHES_PER_UPDATE:-1024} * (GPUS_PER_BATCH < BATCH_TOKENS / longest ? GPUS_PER_BATCH : BATCH_TOKENS / longest)))
choose_processes $((most > 0 ? most : 1))
: "${BATCHES_PER_UPDATE:=$world_size}"

if [[ $UPDATES == auto ]]; then
  UPDATES=$((EPOCHS * epoch_tokens / (BATCH_TOKENS * BATCHES_PER_UPDATE) + 1))
  UPDATES=$((UPDATES > 3 * WARMUP_UPDATES ? UPDATES : 3 * WARMUP_UPDATES))
fi
[[ $UPDATES_PER_CHECKPOINT != auto ]] ||
  UPDATES_PER_CHECKPOINT=$((gpus > 0 ? 1000 : 150))
# A short run still validates about ten times.
UPDATES_PER_CHECKPOINT=$((PATIENCE > 0 && UPDATES < 10 * UPDATES_PER_CHECKPOINT ? UPDATES / 10 + 1 : UPDATES_PER_CHECKPOINT))
[[ $MINUTES =~ ^[0-9]*\.?[0-9]+$ ]] || fail "MINUTES=$MINUTES must be a number, or 0 for no limit"
hours=$(LC_ALL=C awk -v minutes="$MINUTES" 'BEGIN { print minutes / 60 }')

# The user's flags, less those that cannot change the model.
flags_that_matter() {
  while (($#)); do
    case $1 in
      --log-format | --log-interval | --log-file | --num-workers | --tensorboard-logdir) shift ;;
      *) printf ' %s' "$1" ;;
    esac
    shift || true
  done
}

case $ARCHITECTURE in
  transformer)
    model=(--attention-dropout "$ATTENTION_DROPOUT")
    [[ $COPY_HINTS == no ]] || model+=(--copy-hints)
    [[ $READ_COPIES == no ]] || model+=(--read-copies)
    [[ $SELECT_CONTENT == no ]] || model+=(--select-content)
    ((CONVOLUTION_REACH == 0)) || model+=(--convolution-reach "$CONVOLUTION_REACH")
    [[ ! $WORD_DROPOUT =~ [1-9] ]] || model+=(--word-dropout "$WORD_DROPOUT")
    sizes=(
      --alignment-layer "$ALIGNMENT_LAYER" --alignment-heads 1
      --encoder-layers "$LAYERS" --decoder-layers "$LAYERS"
      --encoder-embed-dim "$WIDTH" --encoder-ffn-embed-dim "$FEED_FORWARD_WIDTH"
      --encoder-attention-heads "$HEADS" --decoder-attention-heads "$HEADS"
      --encoder-normalize-before --decoder-normalize-before
      --layernorm-embedding --share-all-embeddings
    )
    coverage=(--coverage-weight "$COVERAGE_WEIGHT")
    ;;
  lstm | rewriter)
    model=(--scheduled-sampling "$SCHEDULED_SAMPLING")
    sizes=(--embed-dim "$EMBEDDING_WIDTH" --hidden-size "$WIDTH")
    coverage=(--coverage-weight "$COVERAGE_WEIGHT")
    [[ $ARCHITECTURE == rewriter ]] || coverage+=(--coverage)
    ;;
  *) fail "ARCHITECTURE=$ARCHITECTURE is not one of transformer, lstm, rewriter" ;;
esac
if [[ -d $prepared/init ]]; then
  sizes=(--freeze-embeddings) # --init-model gives them
  [[ $ADAPTER_RANK != auto ]] || ADAPTER_RANK=$(bookkeeping choosing adapter_rank "$prepared/init")
  ((ADAPTER_RANK == 0)) || model+=(--adapter-rank "$ADAPTER_RANK" --frozen-layers "$FROZEN_LAYERS")
fi
[[ $COVERAGE_WEIGHT =~ [1-9] ]] || COVERAGE_UPDATES=-1
((COVERAGE_UPDATES != 0)) || model+=("${coverage[@]}")

case $OPTIMIZER in
  adam) optimizer=(--optimizer fused_adam --adam-betas "(0.9, $ADAM_BETA2)" --adam-eps 1e-8) ;;
  adagrad) optimizer=(--optimizer fused_adagrad --initial-accumulator 0.1 --average-per-example) ;;
  *) fail "OPTIMIZER=$OPTIMIZER is not one of adam, adagrad" ;;
esac

# One schedule lowers the rate only at the end of a pass over the data, and needs a validation there.
passes=1000000
[[ $SCHEDULE != reduce_lr_on_plateau ]] || passes=1
schedule=(
  --validate-interval-updates "$UPDATES_PER_CHECKPOINT" --patience "$PATIENCE"
  --stop-time-hours "$hours"
  --save-interval "$passes" --validate-interval "$passes" --no-epoch-checkpoints --seed "$SEED"
)
[[ $SCHEDULE != reduce_lr_on_plateau ]] || schedule+=(--lr-shrink 0.5)

settings=(
  --task pointer_generator --source-lang src --target-lang tgt
  --max-source-positions "$source_positions" --max-target-positions 1024
  --arch "${ARCHITECTURE}_pointer_generator" "${sizes[@]}" "${model[@]}" --dropout "$DROPOUT"
  --criterion pointer_generator --label-smoothing "$LABEL_SMOOTHING" --autocast "$AUTOCAST"
  "${optimizer[@]}" --weight-decay "$WEIGHT_DECAY" --clip-norm "$CLIP_NORM"
  --lr-scheduler "$SCHEDULE" --lr "$LEARNING_RATE" --warmup-updates "$WARMUP_UPDATES"
  --save-interval-updates "$UPDATES_PER_CHECKPOINT" --keep-interval-updates 1
  "${schedule[@]}" ${BATCH_DOCUMENTS:+--batch-size "$BATCH_DOCUMENTS"}
)
((VALIDATION_PAIRS == 0)) || settings+=(--valid-pairs "$VALIDATION_PAIRS")
[[ $BEST_METRIC == loss ]] ||
  settings+=(--best-checkpoint-metric "$BEST_METRIC" --maximize-best-checkpoint-metric)
stamp="$(<"$prepared/stamp")
${settings[*]}$(flags_that_matter "$@")
$BATCHES_PER_UPDATE batches of $BATCH_TOKENS tokens"
[[ $SCHEDULE != budget ]] || stamp+=", $UPDATES updates" # each update's rate depends on that
[[ ! -d $prepared/init ]] || settings+=(--init-model "$prepared/init")
((ROUGE_SAMPLE == 0)) || settings+=(--rouge-sample "$ROUGE_SAMPLE")

((BATCH_PARTS > 0)) || fail "BATCH_PARTS=$BATCH_PARTS must be at least 1"
update=("$BATCHES_PER_UPDATE" "$BATCH_TOKENS" "$BATCH_DOCUMENTS" "$longest")
share_update "${update[@]}" ||
  fail "a batch of ${batch[1]} tokens cannot hold the longest document; raise BATCH_TOKENS"

((NODE_RANK > 0)) || bookkeeping checkpoints claim "$work" "$stamp" "$UPDATES"
own_flags=("$@")
train_phase "$checkpoints" "$UPDATES" "${settings[@]}"

phase=.
if ((COVERAGE_UPDATES > 0)); then # a second phase, with a fresh optimizer
  phase=coverage-$UPDATES-$COVERAGE_UPDATES-$COVERAGE_WEIGHT
  start=$(best_checkpoint .) train_phase "$checkpoints/$phase" "$COVERAGE_UPDATES" \
    "${settings[@]}" "${coverage[@]}"
fi
own_flags=() # they are not for the extractor
writer=$(best_checkpoint "$phase")
choose_search

# The model so far rewrites single sentences. Two more phases teach an extractor to choose them.
extractor=()
if [[ $pipeline == rewrite ]]; then
  # shellcheck source=scripts/extractor.sh
  source "$scripts/extractor.sh"
fi
((NODE_RANK == 0)) || exit 0
bookkeeping stamps matches "$checkpoints/phase" "$phase" || bookkeeping stamps forget_summaries "$work"
bookkeeping stamps write "$checkpoints/phase" "$phase"

rm -rf "$work"/.{model,.model,curves.png}.*partial # left by a run that was killed
pgsum export "$writer" --data "$prepared/bin" --out "$work/.model.partial" \
  ${extractor[@]+"${extractor[@]}"} "${search[@]}"
bookkeeping results install_model "$work" "$work/.model.partial"
draw_curves
