package source

import "regexp"

// variable matches Flux's ${NAME} and ${NAME:=default}, and the $${NAME} that escapes them.
var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)(?::?[=-]([^}\n]*))?\}`)

// substitute fills variables as a Kustomization's postBuild would. Without
// variables it changes nothing, as a Kustomization without postBuild does not.
// One that has no value stays, and is named in any error that it causes.
func substitute(text string, values map[string]string) string {
	if len(values) == 0 {
		return text
	}
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		at := variable.FindStringSubmatchIndex(match)
		value, set := values[match[at[2]:at[3]]]
		switch hasDefault := at[4] >= 0; {
		case match[1] == '$':
			return match[1:]
		case hasDefault && value == "":
			return match[at[4]:at[5]]
		case set:
			return value
		}
		return match
	})
}
