package wire

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/test/formats"
)

func TestHandlersKeepWireNames(t *testing.T) {
	assert.Equal(t, []string{"Advise", "Attach", "Brief", "CallTool", "GetChanges", "Read", "Recall", "Relay", "Report", "SaveReview"}, slices.Sorted(maps.Keys(handlers)))
	assert.Len(t, handlers, reflect.TypeFor[link.Host]().NumMethod())
	assert.Equal(t, []string{"cancel", "release"}, []string{methodCancel, methodRelease})
	assert.EqualValues(t, 1, encodeError(link.ErrNoSession).Code)
	assert.EqualValues(t, 2, encodeError(link.ErrFenced).Code)
}

type exchange[Request, Response any] struct {
	Request  Request  `json:"request"`
	Response Response `json:"response"`
}

func assertWireFields[Request, Response any](t *testing.T, m method[Request, Response]) {
	t.Helper()
	formats.AssertFields(t, "testdata/"+m.name+".fields", exchange[Request, Response]{})
}

func TestMethodsKeepWireFields(t *testing.T) {
	assertWireFields(t, acquireLease)
	assertWireFields(t, readEvents)
	assertWireFields(t, getReviewContext)
	assertWireFields(t, getChanges)
	assertWireFields(t, callTool)
	assertWireFields(t, submitNote)
	assertWireFields(t, searchLessons)
	assertWireFields(t, reportProgress)
	assertWireFields(t, relayModelCall)
	assertWireFields(t, saveReview)
}
