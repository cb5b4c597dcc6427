package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadDSHReportsOpensSample(t *testing.T) {
	reports, err := ReadDSHReports("../../../test/formats/testdata")
	require.NoError(t, err)
	require.Len(t, reports, 1)
	require.Len(t, reports[0].Problems, 1)
	assert.Equal(t, []string{"web", "0.1.0-rc.8", "badge"}, []string{reports[0].Profile, reports[0].Version, reports[0].Problems[0].Part})
}
