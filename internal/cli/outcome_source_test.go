package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/outcome"
)

func TestOutcomeQueryParsesSince(t *testing.T) {
	now := time.Date(2027, 3, 16, 8, 0, 0, 0, time.FixedZone("", 9*60*60)) // the day in UTC is the 15th
	for since, expected := range map[string]string{
		"today": "2027-03-15", "Yesterday": "2027-03-14", "24h": "2027-03-14", "1h30m": "2027-03-15", "7D": "2027-03-08", "2 weeks ago": "2027-03-01",
		"3mo": "2026-12-15", "1y": "2026-03-15", "2027-1-9": "2027-01-09", "2027-01-09": "2027-01-09", "2027-01-09T01:00:00+02:00": "2027-01-08",
		"2027-03-16": "2027-03-16",
	} {
		query := outcomeQuery{since: since}
		require.NoError(t, query.validate(now), since)
		assert.Equal(t, outcome.Period{Since: expected, Until: max(expected, "2027-03-15")}, query.filter.Period, since)
	}
	for _, since := range []string{"", "7", "3m", "-1h", "2027-02-30", "01/09/2027"} {
		query := outcomeQuery{since: since}
		assert.ErrorContains(t, query.validate(now), "neither a date", since)
	}
}
