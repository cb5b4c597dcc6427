package memory

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// The standard BM25 parameters.
const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// Index ranks lessons by BM25. It is immutable, and safe for concurrent use.
type Index struct {
	// Lessons are oldest first.
	Lessons  []Lesson
	postings map[string][]posting
}

type posting struct {
	lessonIndex int
	weight      float64
}

// ListTerms returns the terms of the lesson's text and tags. Tag terms occur twice, which doubles their frequency.
func (l Lesson) ListTerms() []string {
	tags := Tokenize(strings.Join(l.Tags, " "))
	return slices.Concat(Tokenize(l.Text), tags, tags)
}

// ComputeTermWeight returns the BM25 weight of a term with count occurrences. relativeLength is the text's length
// divided by the average.
func ComputeTermWeight(count int, relativeLength float64) float64 {
	return float64(count) * (bm25K1 + 1) / (float64(count) + bm25K1*(1-bm25B+bm25B*relativeLength))
}

// NewIndex indexes lessons, oldest first.
func NewIndex(lessons []Lesson) *Index {
	index := &Index{Lessons: lessons, postings: map[string][]posting{}}
	terms, total := make([][]string, len(lessons)), 0
	for i, lesson := range lessons {
		terms[i] = lesson.ListTerms()
		total += len(terms[i])
	}
	for i := range lessons {
		for term, count := range CountTerms(terms[i]) {
			index.postings[term] = append(index.postings[term], posting{i, ComputeTermWeight(count, float64(len(terms[i])*len(lessons))/float64(total))})
		}
	}
	return index
}

// Search returns the best matches, with ties ordered newest first. An empty query returns the newest lessons.
func (x *Index) Search(query string, limit int) []Lesson {
	scores := make([]float64, len(x.Lessons))
	// A fixed order of floating-point additions keeps ties, and therefore prompts, deterministic.
	for _, term := range slices.Sorted(maps.Keys(CountTerms(Tokenize(query)))) {
		postings := x.postings[term]
		idf := math.Log(1 + (float64(len(scores)-len(postings))+0.5)/(float64(len(postings))+0.5))
		for _, p := range postings {
			scores[p.lessonIndex] += idf * p.weight
		}
	}
	var best []int
	for i, score := range slices.Backward(scores) {
		at := len(best)
		for at > 0 && scores[best[at-1]] < score {
			at--
		}
		if at < limit && (score > 0 || query == "") {
			best = slices.Insert(best, at, i)
			best = best[:min(len(best), limit)]
		}
	}
	found := make([]Lesson, len(best))
	for rank, i := range best {
		found[rank] = x.Lessons[i]
	}
	return found
}
