package projects

// Model describes a project independently of its language. All names are in snake case.
type Model struct {
	Readme  string
	Modules []Module
}

// Module is a source file and its tests.
type Module struct {
	Name      string
	Functions []Function
	Tests     []Test
	// AreTestsExcluded makes the runner's settings omit Tests.
	AreTestsExcluded bool
}

// Function computes amount*Factor + Offset, capped at Limit unless Limit is 0.
type Function struct {
	Name                  string
	Factor, Offset, Limit int
	// HasLocalVariable selects an equivalent implementation.
	HasLocalVariable bool
	HasSyntaxError   bool
}

// Evaluate returns the function's result for amount.
func (f Function) Evaluate(amount int) int {
	result := amount*f.Factor + f.Offset
	if f.Limit != 0 {
		return min(result, f.Limit)
	}
	return result
}

// BuildTest returns a passing test of the function.
func (f Function) BuildTest(name string, input int) Test {
	return Test{Name: name, Function: f.Name, Input: input, Expected: f.Evaluate(input), Assertion: AssertEqual}
}

// Assertion is what a test requires of the function's result.
type Assertion string

// The values of Assertion.
const (
	AssertEqual    Assertion = "equal"
	AssertPositive Assertion = "positive"
	AssertNothing  Assertion = "nothing"
)

// Test calls Function with Input.
type Test struct {
	Name, Function  string
	Input, Expected int
	Assertion       Assertion
	IsSkipped       bool
	// FailureMarkerPath makes the test flaky: if that file exists, the test deletes it and fails.
	FailureMarkerPath string
}

// NewModel returns a model whose tests pass. Tests[i] of a module covers its Functions[i].
// getRandomInt(n) must return a number in [0, n).
func NewModel(getRandomInt func(n int) int) Model {
	model := Model{Readme: "Prices for a shop."}
	for _, names := range [][]string{{"cart", "total_price", "sales_tax", "loyalty_points"}, {"shipping", "parcel_fee", "delivery_hours", "insured_value"}} {
		module := Module{Name: names[0]}
		for _, name := range names[1:] {
			function := Function{Name: name, Factor: 2 + getRandomInt(20), Offset: 1 + getRandomInt(90)}
			module.Functions = append(module.Functions, function)
			module.Tests = append(module.Tests, function.BuildTest("computes_"+name, 2+getRandomInt(20)))
		}
		model.Modules = append(model.Modules, module)
	}
	return model
}
