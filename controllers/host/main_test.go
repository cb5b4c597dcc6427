package host

import (
	"testing"

	"wardcouncil.io/ward/test/testapi/controllertest"
)

func TestMain(m *testing.M) { controllertest.RunTests(m) }
