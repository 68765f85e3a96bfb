package task

import (
	"errors"
	"strings"
	"testing"
)

func TestARunKeepsOnlySoMuch(t *testing.T) {
	for size, want := range map[int]int{30_000_000: 4, 1_000_000: 1073} {
		var a allowance
		text, kept := strings.Repeat("x", size), 0
		for kept <= want && a.keep(text) == nil {
			kept++
		}
		if kept != want || a.keep("small") != nil {
			t.Errorf("kept %d of %d bytes, want %d", kept, size, want)
		}
	}
}

func TestALoopsItemsCountUntilItEnds(t *testing.T) {
	var a allowance
	end, _ := a.startLoop(mostItemsAtOnce)
	if _, err := a.startLoop(1); !errors.Is(err, errPastLimit) {
		t.Fatalf("got %v", err)
	}
	end()
	if _, err := a.startLoop(1); err != nil {
		t.Fatal(err)
	}
}
