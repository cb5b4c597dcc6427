package advice

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHasSameStoredFieldsComparesEveryExportedField(t *testing.T) {
	for field := range reflect.TypeFor[Finding]().Fields() {
		if !field.IsExported() {
			continue
		}
		var changed Finding
		switch value := reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.String:
			value.SetString("changed")
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		case reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		case reflect.Struct:
			value.Set(reflect.ValueOf(time.Unix(1, 0)))
		default:
			value.SetInt(1)
		}
		assert.False(t, changed.HasSameStoredFields(&Finding{}), field.Name)
		assert.True(t, changed.HasSameStoredFields(changed.CloneStoredFields()), field.Name)
	}
}
