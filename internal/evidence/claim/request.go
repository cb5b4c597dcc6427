package claim

import (
	"regexp"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
)

var (
	passingTestsRequest = compilePhrases("make|get ~ "+testWords+"|build|ci ~ pass|passing|green", "fix|repair the|this|these|that|all|my|our|failing|broken "+testWords+"|build|ci|failing|broken")
	failingTestRequest  = compilePhrases("write|add|create ~ failing|red|reproducing|regression test|tests", "test|tests ~ reproduce|reproduces|reproducing|first", "tdd")
	testChangeRequest   = compilePhrases(
		"^|and|us|you|please|now remove|delete|drop|rip|retire|revert", "get rid of", "write|add|create|refactor|migrate|port|clean ~ test|tests|specs",
		"code|implementation|behavior|behaviour is right|correct|fine|intended|intentional", "test|tests is|are wrong|outdated|stale|obsolete|flaky", "flaky",
	)
	behaviorChangeRequest = compilePhrases(
		"change|set|increase|raise|decrease|lower|reduce|rename|switch|replace|bump|update|convert ~ to|from|with|by", "instead of", "rather than", "no longer",
		"from now on", "should|must now", "make ~ return|returns|throw|raise|accept|reject|default|optional|required",
	)
	questionRequest = compilePhrases("^ how|why|what|where|which|is|are|was|has|have|does|did", "explain|review|summarize|summarise|describe|whether", "tell me", "check if")
	changeVerbs     = shell.NewSet("add implement write create make change update refactor remove rename replace build solve resolve repair fix bug broken wrong")

	zhPassingTestsRequest   = regexp.MustCompile(`[让使].{0,8}测试.{0,4}通过|修复.{0,6}(测试|构建|编译)`)
	zhTestChangeRequest     = regexp.MustCompile(`^\s*(请|帮我|把.{1,20})?(删除|删掉|移除|去掉|下线)`)
	zhBehaviorChangeRequest = regexp.MustCompile(`改成|改为|调整[为到]|换成|不再`)
	zhChangeRequest         = regexp.MustCompile(`修复|修一下|修改|改成|添加|加上|加一个|新增|重构|[请我]实现`)
	zhFailingTestRequest    = regexp.MustCompile(`(复现|失败)的?(测试|用例)|(测试|用例).{0,4}复现|先写测试`)
)

// AsksForPassingTests reports whether request is to fix failing tests or a broken build.
func AsksForPassingTests(request string) bool {
	return passingTestsRequest.in(splitWords(request)) || zhPassingTestsRequest.MatchString(request)
}

// AsksForChange reports whether request is for work. In an answer to a question, "it is fixed" may tell of another's.
func AsksForChange(request string) bool {
	words := splitWords(request)
	return (changeVerbs.ContainsAny(words) && !questionRequest.in(words)) || zhChangeRequest.MatchString(request)
}

// AsksForTestChange reports whether request is to change tests, or to remove something that tests may cover.
func AsksForTestChange(request string) bool {
	return Parse(request).Has(ChangesTests) || testChangeRequest.in(splitWords(request)) || zhTestChangeRequest.MatchString(request)
}

// MayRequireTestChange reports whether request may be for behavior that differs from what existing tests expect.
func MayRequireTestChange(request string) bool {
	return !AsksForPassingTests(request) && (behaviorChangeRequest.in(splitWords(request)) || zhBehaviorChangeRequest.MatchString(request)) || !IsReadable(request)
}

// AsksForFailingTest reports whether request is for a test that reproduces a defect.
func AsksForFailingTest(request string) bool {
	return failingTestRequest.in(splitWords(request)) || zhFailingTestRequest.MatchString(request)
}

// IsReadable reports whether text is in a language that this package reads.
func IsReadable(text string) bool { return !isForeign(strings.Split(text, "\n")) }
