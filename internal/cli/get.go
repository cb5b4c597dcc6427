package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"wardcouncil.io/ward/api/v1alpha1"
)

// acceptTable asks the server for the columns that kubectl would show.
const acceptTable = "application/json;as=Table;v=v1;g=meta.k8s.io"

// resourceQuery selects the objects of `ward get`. An empty name selects all objects of the kinds.
type resourceQuery struct {
	api                            rest.Interface
	kinds                          []kindNames
	namespace, name, fieldSelector string
}

// getOptions are the options of `ward get`.
type getOptions struct {
	namespace string
	output    outputFlag
}

func (o *getOptions) AddFlags(flags *pflag.FlagSet) {
	addNamespaceFlag(flags, &o.namespace)
	o.output.addFlag(flags, formatJSON, formatYAML, formatWide)
}

func newGetCommand(app *app) *cobra.Command {
	return bindOptions(app, &getOptions{}, &cobra.Command{
		Use:        "get [KIND [NAME]]",
		SuggestFor: []string{"list", "describe"},
		Short:      "Show resources",
		Example: `  ward get                            # everything
  ward get sessions -o wide
  ward get advisor security -o yaml`,
		Args:              requireArgs(0, 2),
		ValidArgsFunction: app.completeKindAndNames,
	})
}

func (o *getOptions) run(ctx context.Context, app *app, args []string) error {
	q, err := app.newQuery(o.namespace, splitReference(args))
	if err != nil {
		return err
	}
	printResult := func(queries ...resourceQuery) error {
		if o.output.isStructured() {
			return printObjects(ctx, app, queries[0], o.output.format)
		}
		return printTables(ctx, app, queries, o.output.format == formatWide)
	}
	shared, isShareable := q.selectShared()
	if isShareable && q.name == "" {
		return printResult(q, shared)
	}
	if err = printResult(q); isShareable && apierrors.IsNotFound(err) && printResult(shared) == nil {
		return nil
	}
	return err
}

func (a *app) newQuery(namespace string, args []string) (resourceQuery, error) {
	q := resourceQuery{namespace: namespace, kinds: listKinds()}
	if len(args) > 0 && !slices.Equal(args, []string{"all"}) {
		kind, err := findKind(args[0])
		if err != nil {
			return q, err
		}
		q.kinds = []kindNames{kind}
	} else {
		q.kinds = slices.DeleteFunc(q.kinds, func(kind kindNames) bool { return kind.Kind == "OutcomeReport" }) // `ward stats` shows them
	}
	if len(args) > 1 {
		q.name = args[1]
	}
	config, err := a.loadRESTConfig()
	if err != nil {
		return q, err
	}
	config = dynamic.ConfigFor(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	q.api, err = rest.RESTClientFor(config)
	return q, err
}

func (q resourceQuery) fetchKind(ctx context.Context, kind kindNames, accept string, target any) error {
	request := q.api.Get().Namespace(q.namespace).Resource(kind.Plural).SetHeader("Accept", accept)
	if q.name != "" {
		request = request.Name(q.name)
	}
	if q.fieldSelector != "" {
		request = request.Param("fieldSelector", q.fieldSelector)
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	return decoder.Decode(target)
}

func printObjects(ctx context.Context, app *app, q resourceQuery, format string) error {
	items := []unstructured.Unstructured{}
	for _, kind := range q.kinds {
		var list unstructured.UnstructuredList
		var target any = &list
		if q.name != "" {
			list.Items = make([]unstructured.Unstructured, 1)
			target = &list.Items[0]
		}
		if err := q.fetchKind(ctx, kind, "application/json", target); err != nil {
			return err
		}
		items = append(items, list.Items...)
	}
	for _, item := range items {
		item.SetManagedFields(nil)
	}
	if q.name != "" {
		return app.printData(format, &items[0])
	}
	return app.printData(format, buildList(items))
}

// buildList wraps objects as kubectl does, in a form that `ward apply` reads back.
func buildList[T any](items []T) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
}

// printTables prints a table for each kind of each query. The first query is the user's.
func printTables(ctx context.Context, app *app, queries []resourceQuery, wide bool) error {
	shown := 0
	for index, q := range queries {
		for _, kind := range q.kinds {
			var table metav1.Table
			if err := q.fetchKind(ctx, kind, acceptTable, &table); err != nil {
				return err
			}
			if len(table.Rows) == 0 {
				continue
			}
			rows := buildTableRows(table, wide)
			if len(q.kinds) > 1 || index > 0 {
				for _, row := range rows[1:] {
					row[0] = kind.Singular + "/" + row[0]
				}
			}
			if shown++; shown > 1 {
				app.printf("\n")
			}
			if err := app.printTable(rows); err != nil {
				return err
			}
		}
	}
	if q := queries[0]; shown == 0 {
		what := "resources"
		if len(q.kinds) == 1 {
			what = q.kinds[0].Plural
		}
		_, _ = fmt.Fprintf(app.Err, "No %s in namespace %s.\n", what, q.namespace)
	}
	return nil
}

func buildTableRows(table metav1.Table, wide bool) [][]string {
	rows := make([][]string, len(table.Rows)+1)
	for c, column := range table.ColumnDefinitions {
		if column.Priority > 0 && !wide {
			continue
		}
		rows[0] = append(rows[0], strings.ToUpper(column.Name))
		for r, row := range table.Rows {
			cell := "-"
			if value := row.Cells[c]; value != nil {
				cell = formatCell(value, column.Type)
			}
			rows[r+1] = append(rows[r+1], cell)
		}
	}
	return rows
}

// formatCell rounds a floating-point value to 6 decimal places, which hides the rounding error of a sum of costs.
func formatCell(value any, columnType string) string {
	text := fmt.Sprint(value)
	if number, err := strconv.ParseFloat(text, 64); err == nil && columnType == "number" {
		return strconv.FormatFloat(math.Round(number*1e6)/1e6, 'f', -1, 64)
	}
	return text
}
