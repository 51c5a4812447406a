#!/bin/sh
# Usage: hook.sh apply|destroy. Obeys the control files that standin.Cloud writes, then records the change.
set -eu
operation=$1
cd "${HOME:-}/.purlin-standin" 2>/dev/null || exit 0

# Succeeds, leaving its path in $rule, if a file in the given folder selects $NAME. The rule is that of selects in cloud.go.
selected() {
	stem=${NAME%-*}
	for rule in "$1"/*; do
		case ${rule#*/} in
		"$NAME" | "$stem") return 0 ;;
		"$stem"*) [ ${#NAME} -lt 47 ] || return 0 ;;
		esac
	done
	return 1
}

trap 'rm -f "blocked/$NAME"' EXIT
while selected "block-$operation"; do
	kill -0 "$PPID" # Do not outlive a killed OpenTofu.
	if rm "kill/$NAME" 2>/dev/null; then
		kill -9 "$PPID"
		exit 1
	fi
	if rm "freeze/$NAME" 2>/dev/null; then
		kill -STOP "$PPID"
		exit 1
	fi
	: >"blocked/$NAME"
	sleep 0.2
done

# Notes the outcome of an apply, for main.tf to read.
note() {
	[ "$operation" = apply ] || return 0
	printf '{"changes":%d,"digest":"%s"}' "$CHANGES" "$1" >"$CHANGE"
	mv "$CHANGE" "applied/$NAME"
}

if selected "fail-$operation" && message=$(cat "$rule" 2>/dev/null); then
	printf %s "$message" | tee "failed/${CHANGE:-$NAME}"
	note failed
	exit 1
fi

if [ "$operation" = destroy ]; then
	action=destroy
elif [ "$(cat "exists/$NAME" 2>/dev/null)" = "$INSTANCE" ]; then
	action=update
else
	action=create
fi
printf '{"time":"%s","action":"%s",%s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$action" "${EVENT#\{}" >>events.jsonl

if [ "$action" = destroy ]; then
	rm -f "exists/$NAME"
else
	echo "$INSTANCE" >"exists/$NAME"
	note "$DIGEST"
fi
