package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"
)

const (
	// A rule searches up to lookbehindBytes before its keyword, within the word, and lookaheadBytes after it, within the
	// line.
	lookbehindBytes, lookaheadBytes = 128, 512
	// A two-letter keyword is common, so it counts only at the start of a token of minShortKeywordTokenBytes.
	shortKeywordBytes, minShortKeywordTokenBytes = 2, 24
)

// rule is a regular expression that runs only on the text around its keywords.
// The secret is its first group that matched, or else the whole match.
type rule struct {
	keywords []string
	regex    func() pattern
	// group, if not 0, is the group that holds the secret.
	group int
	// prefilter, if set, is a cheap test of the text around a keyword.
	prefilter func(window string) bool
	// accept, if set, filters the matches.
	accept func(text string, match, secret span) bool
}

func (r rule) find(text string, keyword span, from int) (found []span, searchedEnd int) {
	if keyword.end-keyword.start <= shortKeywordBytes {
		minEnd := keyword.start + minShortKeywordTokenBytes
		if minEnd > len(text) || skipForward(text[:minEnd], keyword.start, isTokenByte) < minEnd {
			return nil, from
		}
	}
	window, searchedEnd := computeWindow(text, keyword)
	windowText := text[window.start:window.end]
	if r.prefilter != nil && !r.prefilter(windowText) {
		return nil, searchedEnd
	}
	for _, groups := range r.regex().findAll(windowText) {
		match := span{window.start + groups[0], window.start + groups[1]}
		secret := match
		for i := max(r.group, 1) * 2; i < len(groups); i += 2 {
			if groups[i+1] > groups[i] {
				secret = span{window.start + groups[i], window.start + groups[i+1]}
				break
			}
		}
		if !isPlaceholder(text[secret.start:secret.end]) && (r.accept == nil || r.accept(text, match, secret)) {
			found = append(found, secret)
		}
	}
	return found, searchedEnd
}

// computeWindow returns the range to search, which never ends inside a token. The range also covers all keywords up to
// coveredEnd.
func computeWindow(text string, keyword span) (window span, coveredEnd int) {
	window.start = skipBackward(text, keyword.start, keyword.start-lookbehindBytes, func(c byte) bool { return c > ' ' })
	limit := min(keyword.end+2*lookaheadBytes, len(text))
	if offset := strings.IndexByte(text[keyword.end:limit], '\n'); offset >= 0 {
		window.end = keyword.end + offset
		return window, window.end
	}
	window.end = skipForward(text, limit, isTokenByte)
	if window.end == len(text) {
		return window, window.end
	}
	return window, window.end - lookaheadBytes
}

// wordStartExpr matches \b, or the end of an escape: \n in a string, or %3D in a URL.
const wordStartExpr = `(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})`

// tokenPrefixes start the tokens that the vendor rules miss, or match only in one length.
var tokenPrefixes = []string{
	"gsk_", "xai-", "whsec_", "GOCSPX-", "ya29.", "dckr_pat_", "sbp_", "sb_secret_", "tvly-", "r8_", "nvapi-", "tskey-", "sntrys_", "sntryu_",
	"dp.st.", "dp.sa.", "dp.ct.", "AGE-SECRET-KEY-", "nfp_", "lsv2_", "sk.eyJ", "squ_", "sqp_", "sqa_", "NRAK-", "pat-na1-", "pat-eu1-", "rnd_",
}

// listCustomRules returns rules for what the vendor rules miss: keys of any format and entropy, and secrets in URLs.
func listCustomRules() []rule {
	return []rule{
		{
			keywords: []string{"sk-"},
			regex:    compileLazily(wordStartExpr + `(sk-[\w-]{6,})`),
			accept: func(text string, _, secret span) bool {
				return skKeyPattern.MatchString(text[secret.start:secret.end])
			},
		},
		{
			keywords: []string{"akia", "asia", "aiza", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "k_live_", "k_test_"},
			regex: compileLazily(`((?:AKIA|ASIA)[A-Z0-9]{16,}|AIza[\w-]{30,}|gh[pousr]_\w{12,})|` +
				wordStartExpr + `((?:github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_)[\w-]{8,})`),
		},
		{
			keywords: tokenPrefixes,
			regex: compileLazily(wordStartExpr + `((?:` + strings.ReplaceAll(strings.Join(tokenPrefixes, "|"), ".", `\.`) +
				`)(?:\w{1,12}\.)?[\w+/=-]{24,}(?:\.[\w-]{20,})?)`),
			prefilter: hasRandomWord,
			accept:    isGeneratedSecret,
		},
		{ // A Twilio account's token after its SID, and the keys of Mailgun and Mailchimp.
			keywords:  []string{`("ac`, "('ac", "api:key-", "-us1", "-us2"},
			regex:     compileLazily(`AC[0-9a-f]{32}["'], *["']([0-9a-f]{32})\b|api:(key-[0-9a-f]{32})\b|\b([0-9a-f]{32}-us\d\d?)\b`),
			prefilter: hasRandomWord,
		},
		{ // A password hash in the format of crypt(3).
			keywords: []string{"$5$", "$6$", "$y$", "$2a$", "$2b$", "$2y$", "$apr1$", "$argon2"},
			regex:    compileLazily(`\$(?:[56y]|2[aby]|apr1|argon2\w*)\$([\w./+$=,]{30,})`),
		},
		{
			keywords: []string{"?code=", "&code=", "appid=", "ngwebhook/"},
			regex:    compileLazily(`(?:[?&](?:code|appid)=|/IncomingWebhook/)([\w%=]{32}|[\w%=-]{40,})(?:[^\w%=-]|$)`),
			accept:   isGeneratedSecret,
		},
		{
			keywords: []string{"?key=", "&key=", "sig=", "signature=", "/api/webhooks/", "/bot"},
			regex:    compileLazily(`(?i)(?:[?&](?:key|sig|(?:x-\w+-)?signature)=|/api/webhooks/\d+/|/bot\d+:)([\w%+=-]+)`),
			accept:   isGeneratedSecret,
		},
		{ // A token as the user name of a URL.
			keywords: []string{"://"},
			regex:    compileLazily(`://([\w-]{20,})(?::|:x-oauth-basic)?@`),
			accept:   isGeneratedSecret,
		},
		{ // A webhook or an RPC endpoint whose path is its credential.
			keywords:  []string{"hook", "infura", "alchemy", "rpc", "quiknode", "/with/key/"},
			regex:     compileLazily(`(?i)(?:(?:rpc|hook)\w*["']?\s*[=:]\s*["']?(?:https?|wss?)://|(?:https?|wss?)://[^\s"']*?(?:hook|infura|alchemy|rpc|quiknode|/with/key))[^\s"'?#]*/([\w=-]{20,})(?:[\s"'?,)]|/?$)`),
			prefilter: hasRandomWord,
			accept: func(text string, match, secret span) bool {
				return isGeneratedSecret(text, match, secret) && !isMadeOfWords(text[secret.start:secret.end]) && !revisionPathPattern.MatchString(text[match.start:secret.start])
			},
		},
		{ // An AWS credentials file has the secret key after the key ID.
			keywords: []string{"akia"},
			regex:    compileLazily(`AKIA[A-Z0-9]{16}[,:\s]+([A-Za-z0-9+/]{40,})`),
		},
		{ // A base64-encoded PEM block, as in a Kubernetes Secret.
			keywords: []string{"LS0tLS1CRUdJTi"},
			regex:    compileLazily(`LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}=*`),
			accept: func(text string, _, secret span) bool {
				header, _ := base64.StdEncoding.DecodeString(text[secret.start : secret.start+64])
				return bytes.Contains(header, []byte("PRIVATE KEY"))
			},
		},
		{
			keywords: []string{"://"},
			regex:    compileLazily(`://[^\s:/"'<>]*:([^\s/"'<>]+)@[\w\[$]`),
		},
	}
}

func isGeneratedSecret(text string, _, secret span) bool {
	value := text[secret.start:secret.end]
	return isLikelyGenerated(value) || hasRandomLetters(value)
}

// revisionPathPattern matches the part of a URL before a commit id.
var revisionPathPattern = regexp.MustCompile(`/(?:commits?|tree|blob|compare)/$`)

// skKeyPattern distinguishes an sk- key from a short name such as the CSS class sk-label.
var skKeyPattern = regexp.MustCompile(`^sk-(?:.{16,}|.*[0-9A-Z].*|(?:ant|proj|test|live|fake|dummy|secret).*)$`)

// placeholderPattern matches a substitute for a secret, such as a variable, a template parameter or asterisks.
var placeholderPattern = regexp.MustCompile(`^(?:\[masked\]?|\$[A-Za-z_]+\w?|\$(?:env:)?[A-Z_0-9]+|\$[({].*|#?\{.*\}|\{\{.*|<.*>|%\w+%|%[sqvd]|%\(\w+\)s|[*.xX•…_-]+|[a-z_-]{1,12}\.\.\.|` +
	`(?i:true|false|null|none|nil|undefined|token|\[?redacted\]?|your[_-][a-z_-]+))$`)

func isPlaceholder(value string) bool { return placeholderPattern.MatchString(value) }
