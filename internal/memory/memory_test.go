package memory

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func newLessons(texts ...string) (all []Lesson) {
	for _, text := range texts {
		all = append(all, Lesson{Text: text})
	}
	return all
}

func TestIndexSearchHandlesIdentifiersAccentsAndChinese(t *testing.T) {
	all := newLessons("parseHTTPHeader drops repeated fields.", "Le résumé est généré à la volée.", "数据库迁移必须可以回滚", "Migrations run in CI.", "Migrations run in QA.")
	all[3].Tags = []string{"deploy"}
	index := NewIndex(all)
	for query, expected := range map[string]int{
		"parse_http_header": 0, "the header": 0, "RESUME": 1, "ge\u0301ne\u0301re\u0301": 1, "这次迁移失败了": 2, "deploy": 3, "migration": 4,
	} {
		assert.Equal(t, all[expected:expected+1], index.Search(query, 1), query)
	}
	assert.Empty(t, index.Search("the unrelated", 3))
	assert.Equal(t, []Lesson{all[4], all[3]}, index.Search("", 2))
}

func TestIndexSearchFindsKoreanNounWithAnyParticle(t *testing.T) {
	all := newLessons("마이그레이션은 스테이징에서 먼저 실행한다", "돈은 정수로 저장한다", "API를 호출하기 전에 토큰을 갱신한다")
	for query, expected := range map[string]int{"마이그레이션": 0, "스테이징": 0, "마이그레이션을 추가했다": 0, "돈": 1, "돈을": 1, "api": 2, "토큰": 2} {
		assert.Equal(t, all[expected:expected+1], NewIndex(all).Search(query, 1), query)
	}
}

func TestFuseRankingsMergesDuplicatesWithinBudget(t *testing.T) {
	first := newLessons("Pin the linter.", "Amounts are integer cents.", "Past the cap.")
	second := newLessons("A long lesson about deployment that cannot fit.", "amounts are  INTEGER cents")
	assert.Equal(t, newLessons(first[1].Text, first[0].Text, second[0].Text), FuseRankings([][]Lesson{first, second}, 2, 500))
	assert.Equal(t, newLessons(first[1].Text, first[0].Text), FuseRankings([][]Lesson{first, second}, 2, 60))
}

func TestIsDuplicateComparesTerms(t *testing.T) {
	const known = "Run go mod tidy before each commit, or CI fails."
	assert.True(t, IsDuplicate("Before each commit, run `go mod tidy`; otherwise CI fails", known))
	assert.True(t, IsDuplicate("run go mod tidy", known))
	assert.Equal(t, ComputeID("Résumé"), ComputeID(" re\u0301sume\u0301"))
	assert.False(t, IsDuplicate("Never run go mod tidy before each commit, or CI fails.", known))
	assert.False(t, IsDuplicate("The test database listens on port 5433 in CI.", "The test database listens on port 5432 in CI."))
	assert.False(t, IsDuplicate("Run the migrations before each deploy.", known))
}
