#!/usr/bin/env bash
# Stage 1: from any supported corpus to WORK/prepared/bin, which fairseq reads.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -eq 2 ]] || fail "usage: [PRESET=name] $0 DATA WORK"
data=$1
use_work_folder "$2"
: "${PRESET:=xsum}"
[[ $PRESET == auto ]] || load_preset
for name in "$prepared" "$work"/{summaries.txt,scores.json,curves.png}; do
  [[ ! -e $name || -f $prepared/stamp ]] ||
    fail "$name exists and is not ours to replace; choose another WORK"
done

lock_work training
new=$work/.prepared.partial
rm -rf "$new"
trap 'rm -rf "$new"' EXIT

pgsum read "$data" --out "$new/text" --seed "${SEED:-1}" \
  ${MAX_TRAIN_PAIRS:+--max-train-pairs "$MAX_TRAIN_PAIRS"} \
  ${DOCUMENT_COLUMN:+--document-column "$DOCUMENT_COLUMN"} \
  ${SUMMARY_COLUMN:+--summary-column "$SUMMARY_COLUMN"} \
  ${SHEET:+--sheet "$SHEET"} ${ENCODING:+--encoding "$ENCODING"} ${SPLITS:+--splits "$SPLITS"}
if [[ $PRESET == auto ]]; then
  PRESET=$(bookkeeping choosing choose_preset "$new/text" "$prepared")
  load_preset
fi

settings=(
  --tokenizer "$TOKENIZER" --vocabulary-size "$VOCABULARY_SIZE" --min-count "$MIN_COUNT"
  --max-source-tokens "$MAX_SOURCE_TOKENS" --max-target-tokens "$MAX_TARGET_TOKENS"
  --copyable-share "$COPYABLE_SHARE"
)
[[ $DROP_UNSUPPORTED == no ]] || settings+=(--drop-unsupported)
[[ $SOURCE_FORMS == no ]] || settings+=(--source-forms)
[[ $EXTRACT == no ]] || settings+=(--extract "$MAX_SENTENCES")
stamp=$(bookkeeping stamps of_corpus "$new/text" && echo "${settings[*]}")

# The model to fine-tune is kept with the data, so that training needs no network.
if [[ -n $INIT ]]; then
  stamp+=$'\n'$INIT
  [[ ! -d $INIT ]] || stamp+=$(cd "$INIT" && find -L . -maxdepth 1 -type f -exec cksum {} + | sort)
fi

if bookkeeping stamps matches "$prepared/stamp" "$stamp"; then
  echo "$prepared is up to date"
else
  tokens=$new/tokens
  if [[ -n $INIT ]]; then
    pgsum import "$INIT" --out "$new/init" >/dev/null
    settings+=(--init "$new/init")
  fi
  pgsum tokenize "$new/text" --out "$tokens" "${settings[@]}"

  # A rewriter learns from pairs of sentences, and meets the test documents only once it is whole.
  splits=(train validation test) validation=$new/text
  [[ $EXTRACT == no ]] || splits=(train validation) validation=$tokens/aligned
  for split in "${splits[@]}"; do
    preprocess.py --vocab "$tokens/dict.txt" \
      --source "$tokens/$split.document" --source-out "$tokens/$split.src" \
      --target "$tokens/$split.summary" --target-out "$tokens/$split.tgt"
  done

  # A worker takes seconds to start, so there is one for each 20 MB, up to the number of cores.
  workers=$(($(wc -c <"$tokens/train.src") / 20000000 + 1))
  cores=$(getconf _NPROCESSORS_ONLN)
  fairseq-preprocess --source-lang src --target-lang tgt \
    --joined-dictionary --srcdict "$tokens/dict.txt" \
    --trainpref "$tokens/train" --validpref "$tokens/validation" ${splits[2]:+--testpref "$tokens/test"} \
    --destdir "$new/bin" --workers $((workers < cores ? workers : cores)) \
    >"$work/prepare.log" 2>&1 || stop_with_log fairseq-preprocess "$work/prepare.log"

  # With the tokenizer and the raw text beside the ids, our task can print and score real words.
  bookkeeping checkpoints copy_tokenizer "$tokens" "$new/bin"
  mv "$tokens/sizes" "$new"
  for side in document summary; do
    mv "$validation/validation.$side" "$new/bin/valid.$side"
    mv "$new/text/test.$side" "$new/bin/test.$side"
    [[ $EXTRACT == no ]] || mv "$new/text/validation.$side" "$new/bin/whole.$side"
  done
  if [[ $EXTRACT != no ]]; then
    mv "$tokens/aligned/train.sentences" "$new/bin"
    mv "$tokens/aligned/validation.sentences" "$new/bin/valid.sentences"
  fi
  rm -r "$new/text" "$tokens"
  bookkeeping stamps install_prepared "$work" "$new" "$stamp"
fi
[[ $preset_file == "$scripts/presets/$PRESET.sh" ]] || PRESET=$preset_file
bookkeeping stamps write "$prepared/preset" "$PRESET"
