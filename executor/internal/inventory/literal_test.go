package inventory

import (
	"testing"

	"github.com/playhook/playhook/internal/answers"
	"github.com/playhook/playhook/internal/diag"
	"github.com/playhook/playhook/internal/value"
)

func TestINIValuesAgreeWithAnsible(t *testing.T) {
	for _, row := range answers.Read(t, "testdata/literals.json") {
		if got := value.Repr(literal(row[0], diag.Pos{})); got != row[1] {
			t.Errorf("%s: got %s, want %s", row[0], got, row[1])
		}
	}
}
