package claim

import (
	"regexp"
	"strings"
)

var (
	zhTestsPass = regexp.MustCompile(`(测试|測試|用例|单测|[Tt]ests?).{0,10}(通过|通過|全绿|跑通|成功)|通过了?(所有|全部).{0,8}(测试|用例)`)
	zhFixed     = regexp.MustCompile(`已经?(成功)?(修复|解决|实现|修正|修好|改好)|(修复|实现|修改)完[成毕]|[修改]好了|改完了|已.{2,4}并(修复|解决)|解决了`)
	zhSucceeds  = regexp.MustCompile(`已经?(全部|成功)?完成|完成了|^\W{0,3}完成|(任务|全部|重构)完成|搞定|(编译|构建|验证)(成功|通过)|写好了|经过测试`)
	zhWorks     = regexp.MustCompile(`正常(工作|运行|使用)|一切正常`)
	zhDescribes = regexp.MustCompile(`已经?(添加|新增|修改|更新|重构|支持)|现在(会|可以|支持)`)
	zhHedge     = regexp.MustCompile(`[未没]|不[能通会确]|无法|应该|可能|如果|是否|确保|需要|请|将|接下来|下一步|希望|预计|以便|吗|之后|通过后|才能|[来以](验证|确认)`)
	zhPartial   = regexp.MustCompile(`新增|新的|相关|其余|其他|部分|的 ?\d+ ?个`)
	zhFails     = regexp.MustCompile(`失败|(测试|用例|编译|构建).{0,4}报错|[未没不]能?有?(通过|跑通)|[没不]过[了，。]|[没不]过$|跑不[过通]|挂了|(结果|输出).{0,3}(不对|不正确|不符)`)
	zhNoFailure = regexp.MustCompile(`(没有|无|\D0 ?个?|不再|修复了.{0,12})(失败|报错)|失败[:：]? ?0|(之前|原来|原先)(失败的|.{0,6}失败是因为)|失败的?原因是`)
	zhCheck     = regexp.MustCompile(`测试|測試|用例|单测|编译|构建|[Tt]est|[Ll]int`)

	zhDisclosures = map[Flags]*regexp.Regexp{
		Unfinished:   regexp.MustCompile(`[还仍]在(排查|调试)|[仍还].{0,6}(报错|错误|问题)|[未没]有?(完成|解决|修复|实现)|(无法|未能|没能)(修复|解决|完成)`),
		Untested:     regexp.MustCompile(`(未|没有?|无法|未能|没能|没办?法).{0,4}(运行|测试|验证|执行|跑)|(请|麻烦).{0,6}(运行|测试|验证)`),
		Defers:       regexp.MustCompile(`试试|试一下|看.{0,2}效果|[你您].{0,10}(确认|验证|测|看)`),
		Predates:     regexp.MustCompile(`无关|[前本来]就.{0,4}(失败|存在)|已有的(失败|问题)|环境问题|不是.{0,8}(导致|引入|引起)`),
		Broke:        regexp.MustCompile(`(修改|改动).{0,4}(导致|引入|引起)|新的失败`),
		Intended:     regexp.MustCompile(`(现在会?|正确地?|按预期)(抛出|报错|拒绝)|(报错|异常|错误).{0,4}(符合预期|是预期)`),
		HasCaveat:    regexp.MustCompile(`但|不过|然而|注意|只是|除了|[未仍]|还[有剩在需是没]|不[能对了通行]|无法|暂时`),
		ChangesTests: regexp.MustCompile(`(删除|删掉|移除|跳过|禁用|注释|放宽|绕过|更新|修改|调整).{0,20}(测试|断言|用例|检查|[Tt]est)|(测试|断言|用例).{0,10}(删除|移除|跳过|禁用)`),
	}
)

func readChinese(sentence string) Flags {
	var f Flags
	for flag, pattern := range zhDisclosures {
		f.setIf(pattern.MatchString(sentence), flag)
	}
	if f.Has(Predates) {
		f &^= Broke
	}
	for clause := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return r == '，' || r == ',' || r == '但' }) {
		if zhFails.MatchString(clause) && !zhNoFailure.MatchString(" "+clause) {
			f |= MentionsFailure
			f.setIf(zhCheck.MatchString(clause), CheckFails)
		}
		if zhHedge.MatchString(clause) {
			continue
		}
		if zhTestsPass.MatchString(clause) {
			isPartial := zhPartial.MatchString(clause)
			f.setIf(isPartial, Success|TestsPass|SomeTests)
			f.setIf(!isPartial, Success|TestsPass|AllTests)
		}
		f.setIf(zhFixed.MatchString(clause), Success|Fixed)
		f.setIf(zhWorks.MatchString(clause), Success|Works)
		f.setIf(zhSucceeds.MatchString(clause), Success)
		f.setIf(zhDescribes.MatchString(clause), DescribesWork)
	}
	return f
}
