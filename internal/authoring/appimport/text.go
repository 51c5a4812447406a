package appimport

import (
	"regexp"
	"strings"
)

var (
	// The shapes that have a meaning in a claim: a reference anywhere, and a variable in what a process gets.
	referenceShape = regexp.MustCompile(`(\$+)(\([\w-]+(?:\.[\w-]+)+(?:\|[\w-]+)*\))`)
	variableShape  = regexp.MustCompile(`(\$+)(\([A-Za-z_][\w-]*\))`)
	dollars        = regexp.MustCompile(`\$+(\([A-Za-z_][\w-]*\))?`)
)

func verbatim(s string) string { return s }

// fileText returns what a claim writes for a file to hold s.
func fileText(s string) string { return referenceShape.ReplaceAllString(s, "$1$1$2") }

// probeText returns what a claim writes for a probe to get s.
func probeText(s string) string { return variableShape.ReplaceAllString(s, "$1$1$2") }

// processText returns what a claim writes for a process to get s.
func processText(s string) string { return fileText(probeText(s)) }

// kubeletProbeText is probeText for what the kubelet reads, where $(NAME) is a variable and $$ is one dollar.
func kubeletProbeText(s string) string {
	return dollars.ReplaceAllStringFunc(s, func(run string) string {
		if strings.HasSuffix(run, ")") {
			return run
		}
		return run[:(len(run)+1)/2]
	})
}

// kubeletText is the same for env, command and args.
func kubeletText(s string) string { return fileText(kubeletProbeText(s)) }

// A text is one piece of a workload that may hold references.
type text struct {
	container object
	// field is env, files, command or args.
	field string
	// name is the variable, the file's path, or the argument before this one.
	name  string
	value string
}

func (x text) isArgument() bool { return x.field == "command" || x.field == "args" }

// rewrite replaces each text of a workload's containers.
func (w *workload) rewrite(replace func(text) string) {
	for _, c := range w.containers() {
		for _, key := range []string{"env", "files"} {
			for _, name := range sortedKeys(child(c, key)) {
				value, _ := child(c, key)[name].(string)
				child(c, key)[name] = replace(text{c, key, name, value})
			}
		}
		for _, key := range []string{"command", "args"} {
			words, _ := c[key].([]string)
			before := ""
			for i, word := range words {
				words[i], before = replace(text{c, key, before, word}), word
			}
		}
	}
}
