package redact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/betterleaks/betterleaks/v2/config"
)

const (
	// Betterleaks requires a quote or a space after a secret. In prose and URLs, other punctuation can follow.
	strictEnd = `(?:\\?['"\x60]|[\s;)]|\\[nr]|$)`
	looseEnd  = `(?:[^\w+/=.(-]|\.\s|\.?$)`
	// maxKeywordBytes limits the size of the trie, which takes 1 KiB for each byte of a keyword.
	maxKeywordBytes = 8
)

var (
	// replacedRulePattern matches the ids of the rules that this package implements itself, at a fraction of their cost.
	replacedRulePattern = regexp.MustCompile(`^(?:generic-|curl-|private-key$)`)
	// minEntropyPattern extracts the entropy threshold from a rule's filter. The filter's other exceptions are not applied.
	minEntropyPattern = regexp.MustCompile(`entropy\(finding\["secret"\]\) <=? ([\d.]+)`)
)

// loadVendorRules returns the default Betterleaks rules that need neither a file name nor a second match.
func loadVendorRules() []rule {
	defaults, err := config.Default()
	if err != nil {
		panic("the embedded Betterleaks rules do not parse: " + err.Error())
	}
	var rules []rule
	for _, source := range defaults.Rules {
		needsSecondMatch := slices.ContainsFunc(source.Components, func(component config.Component) bool { return !component.Optional })
		if source.Path == "" && !source.SkipReport && !needsSecondMatch && !replacedRulePattern.MatchString(source.ID) {
			rules = append(rules, convertVendorRule(source))
		}
	}
	return rules
}

func convertVendorRule(source config.Rule) rule {
	var minEntropy float64
	if groups := minEntropyPattern.FindStringSubmatch(source.FilterExpr); groups != nil {
		minEntropy, _ = strconv.ParseFloat(groups[1], 64) // 0 accepts every match
	}
	var keywords []string
	for _, keyword := range source.Keywords {
		keywords = append(keywords, keyword[:min(len(keyword), maxKeywordBytes)])
	}
	return rule{
		keywords:  keywords,
		regex:     compileLazily(strings.ReplaceAll(source.Regex, strictEnd, looseEnd)),
		group:     source.ValueGroup,
		prefilter: hasRandomWord,
		accept: func(text string, _, secret span) bool {
			value := text[secret.start:secret.end]
			return computeEntropy(value) >= minEntropy && !isMadeOfWords(value)
		},
	}
}
