package workspace

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitattributes"
	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/textutil"
)

// IsSecretPath reports whether path names credentials or git's metadata, in any directory.
func IsSecretPath(path string) bool {
	return redact.IsCredentialFile(path) || slices.ContainsFunc(strings.Split(path, "/"), isPrivateName)
}

// MaskInput returns input with its path and its versions decoded and masked. With an omission, it drops the versions.
func (w *Workspace) MaskInput(input diff.Input, omission diff.Omission) diff.Input {
	if redact.IsCredentialFile(input.Path) {
		omission = diff.Private
	}
	input.Omission = cmp.Or(input.Omission, omission, diff.ClassifyPath(input.Path))
	for _, text := range []*string{&input.Before, &input.After} {
		decoded, _, err := transform.String(textutil.NewDecoder(), *text)
		if input.Omission == "" && (err != nil || strings.ContainsRune(decoded, 0)) {
			input.Omission = diff.Binary
		}
		if *text = ""; input.Omission == "" {
			*text = w.masker.MaskFile(input.Path, strings.ToValidUTF8(decoded, "\uFFFD"))
		}
	}
	input.Path = w.masker.MaskText(input.Path)
	return input
}

// NewAttributeClassifier returns a function that classifies a relative path by the attributes linguist-generated and
// linguist-vendored in the workspace's top-level .gitattributes. If inputs change that file, both of its versions must
// agree, so that a new attribute cannot hide a change.
func (w *Workspace) NewAttributeClassifier(inputs []diff.Input) func(path string) diff.Omission {
	const attributesFile = ".gitattributes"
	index := slices.IndexFunc(inputs, func(input diff.Input) bool { return input.Path == attributesFile })
	if index < 0 {
		_, text, _ := w.ReadLines(attributesFile, 1, 0) // most workspaces have none
		return parseAttributes(text)
	}
	classifyBefore, classifyAfter := parseAttributes(inputs[index].Before), parseAttributes(inputs[index].After)
	return func(path string) diff.Omission {
		if path == attributesFile || classifyBefore(path) == "" {
			return ""
		}
		return classifyAfter(path)
	}
}

// parseAttributes returns a function that classifies a path by text, the content of a .gitattributes file.
func parseAttributes(text string) func(path string) diff.Omission {
	rules, _ := gitattributes.ReadAttributes(bytes.NewBufferString(text), nil, true)
	omissions := map[string]diff.Omission{"linguist-generated": diff.Generated, "linguist-vendored": diff.Vendored}
	return func(path string) (omission diff.Omission) {
		for _, rule := range rules {
			if rule.Pattern == nil || !rule.Pattern.Match(strings.Split(path, "/")) {
				continue
			}
			for _, attribute := range rule.Attributes {
				if named := omissions[attribute.Name()]; named != "" && (attribute.IsSet() || attribute.Value() == "true") {
					omission = named
				} else if named == omission {
					omission = ""
				}
			}
		}
		return omission
	}
}
