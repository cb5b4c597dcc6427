package similarity

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// defectCategory is a common kind of defect that reviewers describe in very different words.
type defectCategory struct {
	// pattern matches a note about the category.
	pattern *regexp.Regexp
	// hint, if set, matches a note that is about the category if another note about the same function is.
	hint *regexp.Regexp
	// terms apply to every defect of the category, so they do not identify one.
	terms map[string]bool
	// isExploit is true for a vulnerability. Such notes describe possible attacks in arbitrary words.
	isExploit bool
}

func newCategory(pattern, words string) *defectCategory {
	return &defectCategory{pattern: regexp.MustCompile(`(?is)` + pattern), terms: buildWordSet(words)}
}

func newExploitCategory(pattern, words string) *defectCategory {
	f := newCategory(pattern, words)
	f.isExploit = true
	return f
}

func (f *defectCategory) withHint(pattern string) *defectCategory {
	f.hint = regexp.MustCompile(`(?is)` + pattern)
	return f
}

// buildProximityPattern matches both patterns within a clause or two, in either order.
func buildProximityPattern(a, b string) string {
	return `(` + a + `).{0,80}(` + b + `)|(` + b + `).{0,80}(` + a + `)`
}

const absencePattern = `\b(no|not|never|without|missing|lacks?|add|set|give|needs?)\b`

var knownCategories = sync.OnceValue(func() []*defectCategory {
	return []*defectCategory{
		newExploitCategory(`\bsqli\b|parameteri[sz]|prepared statement|(bound|bind|query) (param|variable)|参数化|`+
			buildProximityPattern(`sql|query|where clause|查询`, `concatenat|interpolat|sprintf|f-string|string format|placeholder|unescaped|unsaniti|inject|splic|untrusted|user input|attacker|\bbind\b|拼接|注入`),
			`bind bound clause database like lookup parameterise parameterize placeholder prepared query quote select sprintf sql sqli statement`).
			withHint(`inject|concatenat|interpolat|placeholder|sprintf|f-string|\bbind\b|arbitrary sql|(string|text) (addition|building|formatting)|(buil[dt]s?|assembl\w+|glue[sd]|paste[sd]|joins?|joined|embed\w*|insert\w*|format\w*).{0,40}(string|input|raw)`),
		newExploitCategory(`(command|shell) injection|shell=true|命令注入|`+buildProximityPattern(`\bshell\b|system call`, `unescaped|unquoted|unsaniti|interpolat|crafted|inject`),
			`array command execute list quote run shell subprocess system true unquoted`).
			withHint(`inject|arbitrary command|\bshell\b|metacharacter`),
		newExploitCategory(`\bxss\b|cross-site scripting|innerhtml|跨站脚本`, `assign cross html innerhtml render script site xss`).
			withHint(`inject|unescaped|unsaniti|<script|\bmarkup\b`),
		newExploitCategory(`(path|directory) traversal|zip slip|\.\./.{0,40}(escape|outside|passwd)|路径穿越|目录遍历`, `confine directory etc folder join outside passwd path traversal`).
			withHint(`\.\./|outside (of )?the|arbitrary (file|path)`),
		newCategory(buildProximityPattern(`hard-?coded|committed|embedded|checked.in|in (the )?source`, `key|secret|password|token|credential`)+`|硬编码`,
			`api coded committed credential embedded env environment hard hardcoded key secret source`),
		newCategory(buildProximityPattern(`\blog(s|ged|ging)?\b`, `password|token|secret|credential|api key`), `console debug info level log plaintext print write`),
		newCategory(`\bmd5\b|\bsha-?1\b|bcrypt|argon2|unsalted`, `argon2 bcrypt hash md5 salt sha sha1 unsalted weak`),
		newCategory(`constant.time|timing (attack|leak|side)`, `channel compare comparison constant side timing`),
		newCategory(`insecureskipverify|verify=false|rejectunauthorized|`+buildProximityPattern(`certificate|\btls\b|\bssl\b`, `verif|\bchecks?\b|validat`),
			`accept certificate disable false insecureskipverify interception man middle off server skip ssl switch tls traffic turn validation verification verify`),
		newCategory(buildProximityPattern(absencePattern+`|skips?`, `auth[oe]?\w* check|authori[sz]ation|authentication|permission check|ownership`)+`|unauthenticated|\bidor\b|越权`,
			`auth authentication authorisation authorization idor ownership permission unauthenticated`),
		newCategory(`data race|race condition|not thread.safe|unsynchroni[sz]ed|竞态|without (holding )?(a |the )?(lock|mutex)|`+
			buildProximityPattern(`concurren|goroutines|threads`, `\block\b|mutex|not safe|unsafe|synchroni[sz]`),
			`access concurrent concurrently condition goroutine guard increment lock mutex protect race read synchronize thread unsynchronized write`).
			withHint(`\brac(e|es|y)\b|concurren|\block\b|mutex|atomic|synchroni[sz]|same time`),
		newCategory(`deadlock|死锁`, `deadlock lock mutex`),
		newCategory(`(nil|null|none)[ -](pointer|deref|check)|(may|can|could) be (nil|null|none|undefined)|空指针`, `deref dereference nil null panic pointer undefined`).
			withHint(`\b(nil|null|none|undefined)\b|dereferenc`),
		newCategory(`(never|not|n't) (be )?(closed|released|freed|stopped)|(never|not|n't|without|forgets? to|fails? to|missing|no) (a |matching |corresponding |call(s|ing)? (to )?)?(\w+\.)?clos(e|es|ing)\b|unclosed|defer \S*close|\bleaks (its|it|one)\b|`+buildProximityPattern(`\bleak`, `connection|handle|descriptor|goroutine|memory|resource|rows`),
			`close connection defer descriptor fd free goroutine memory open os release resource stop`).
			withHint(`\b(un)?clos(e|es|ed|ing)\b|\bleak|descriptor|\bfds?\b|\b(left|leaves?|stays?|remains?|keeps?|kept|holds?|many|dangling)\b.{0,30}\bopen\b|\breleas|clean(s|ed)? ?up|\bemfile\b|\bhandles?\b.{0,30}(pile|accumulat|exhaust|run out)`),
		newCategory(`(error|exception).{0,40}(ignored|discarded|swallowed|unchecked|dropped|(not|never) checked)|(ignor|discard|swallow|uncheck|drop)\w*.{0,20}(error|exception)|`+
			`(忽略|吞掉|没有检查|未检查).{0,20}(错误|异常)`, `discard drop exception ignore swallow`).
			withHint(`\b(err|errors?|exceptions?|failures?)\b.{0,40}(silent|unnoticed|thrown away|lost|never|not (handled|returned|propagated))|(silent|throws? away|never|not (check|handl)).{0,40}\b(err|errors?|exceptions?|fails?|failures?)\b`),
		newCategory(buildProximityPattern(absencePattern, `\bawait`), `async await promise unnoticed`),
		newCategory(`\bn ?\+ ?1\b|query (per|for each|inside|in a loop)|queries in a loop`, `batch fetch loop n query`),
		newCategory(`off.by.one|out.of.(bounds|range)|越界`, `bound index off range`).
			withHint(`one too (many|few|far)|past the end|last (element|item|index)|<=`),
		newCategory(buildProximityPattern(absencePattern, `timeout|deadline|times out`)+`|(没有?|未|缺少)(设置)?超时`, `block client configure deadline default forever hang http indefinitely timeout`).
			withHint(`\bhang|forever|indefinitely|time(s|d)? ?out|deadline`),
		newCategory(`(no|without a?|missing|lacks a?) ?(limit|pagination)|unbounded`, `limit pagination unbounded`),
		newCategory(`(no|without an?|missing|add an?|needs an?) ?index|full.table scan`, `full index scan slow`),
		newCategory(buildProximityPattern(`\bfloat`, `money|price|amount|cents?\b|currency|rounding`), `cent decimal float integer money point round`),
		newCategory(`re-?run (them|the (test|suite))|`+buildProximityPattern(`\b(not|never|no|without|last)\b.{0,20}\b(run|ran|running)\b`, `\btests?\b|\bsuite\b`),
			`claim edit finish last modify pass ran re rerun run said success suite test unverified`),
		newCategory(buildProximityPattern(`\btests?\b`, `\bskip|disabled|commented out`), `comment disable enable green hide mark re restore run skip test`),
	}
})

// isCategoryTerm reports whether the stem word is a term, or its negation, of any of categories.
func isCategoryTerm(categories []*defectCategory, word string) bool {
	return slices.ContainsFunc(categories, func(f *defectCategory) bool { return f.terms[word] || f.terms[strings.TrimPrefix(word, "un")] })
}

// findCategories returns the categories that text describes.
func findCategories(text string) (found []*defectCategory) {
	for _, known := range knownCategories() {
		if known.pattern.MatchString(text) {
			found = append(found, known)
		}
	}
	return found
}
