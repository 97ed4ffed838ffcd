package settings

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	envPrefix    = "GSWAM_"
	maxFileBytes = 1 << 20
)

var (
	// versionLine is how OpenCV, and those who copy its files, begin YAML.
	versionLine = regexp.MustCompile(`\A\s*%YAML.*`)
	// rosSection turns the keys of a ROS parameter file into ours, so that one file serves both.
	rosSection = regexp.MustCompile(`^(?:.*/)?gswam_(\w+)\.ros__parameters\.`)
)

// common holds the settings that choose the others.
type common struct {
	Preset string `mapstructure:"preset" oneof:"realtime quality" flag:"preset" help:"realtime keeps up with a camera; quality spends more time on each frame"`
}

// AddFlags adds --config, --preset and --set to flags, and the flag of each field of target that names one.
func AddFlags(flags *pflag.FlagSet, target any) {
	flags.String("config", "", "read settings from this YAML `file`")
	flags.StringArray("set", nil, "change one setting, as `key=value`; may be repeated")
	for _, field := range slices.Concat(Fields(&common{"realtime"}), Fields(target)) {
		switch name := field.tag.Get("flag"); {
		case name == "" || flags.Lookup(name) != nil: // Settings may share a flag.
		case field.Value.Kind() == reflect.Bool:
			flags.Bool(name, field.Value.Bool(), field.Help)
		case field.Value.Kind() == reflect.Slice:
			flags.String(name, strings.Join(strings.Fields(strings.Trim(fmt.Sprint(field.Value), "[]")), ","), field.Help)
		default:
			flags.String(name, fmt.Sprint(field.Value), field.Help)
		}
	}
}

// Load changes the defaults in the struct that target points to by the preset, then the file,
// the environment and the flags, which AddFlags added and which have been parsed.
func Load(flags *pflag.FlagSet, target any) error {
	chosen := common{"realtime"}
	fields := slices.Concat(Fields(&chosen), Fields(target))
	layers := viper.New()
	if err := readFile(layers, fields, flags.Lookup("config").Value.String()); err != nil {
		return err
	}
	if err := bindEnvironment(layers, fields); err != nil {
		return err
	}
	if err := bindFlags(layers, fields, flags); err != nil {
		return err
	}
	for _, field := range fields { // The preset comes first.
		if value, has := field.tag.Lookup(chosen.Preset); has {
			layers.SetDefault(field.Key, value)
		}
		if layers.IsSet(field.Key) {
			if err := field.Set(layers.Get(field.Key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func readFile(layers *viper.Viper, fields []Field, path string) error {
	if path == "" {
		return nil
	}
	parsed, err := parseFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the settings in %s: %s", path, strings.Join(strings.Fields(err.Error()), " "))
	}
	values := viper.New()
	for _, written := range slices.Sorted(slices.Values(parsed.AllKeys())) {
		key, value := rosSection.ReplaceAllString(written, "$1."), parsed.Get(written)
		if value == nil && slices.ContainsFunc(fields, func(f Field) bool { return strings.HasPrefix(f.Key, key+".") }) {
			continue // A section whose lines are all commented out.
		}
		if strings.HasSuffix(written, ".ros__parameters.use_sim_time") {
			continue // Every ROS node has it, and no replay needs it.
		}
		if _, err := Find(fields, key); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if value == nil {
			return fmt.Errorf("%s: %s has no value: give it one, or remove the line", path, key)
		}
		values.Set(key, value)
	}
	return layers.MergeConfigMap(values.AllSettings())
}

func parseFile(path string) (*viper.Viper, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("it is over the limit of %d bytes", maxFileBytes)
	}
	parsed := viper.New()
	parsed.SetConfigType("yaml")
	return parsed, parsed.ReadConfig(bytes.NewReader(versionLine.ReplaceAll(text, nil)))
}

// bindEnvironment also refuses a variable that names a section but none of its settings.
func bindEnvironment(layers *viper.Viper, fields []Field) error {
	var names, sections []string
	for _, field := range fields {
		name := envPrefix + strings.ToUpper(strings.ReplaceAll(field.Key, ".", "_"))
		layers.MustBindEnv(field.Key, name)
		names = append(names, name)
		if section, _, nested := strings.Cut(field.Key, "."); nested {
			sections = append(sections, envPrefix+strings.ToUpper(section)+"_")
		}
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		ours := slices.ContainsFunc(sections, func(section string) bool { return strings.HasPrefix(name, section) })
		if ours && !slices.Contains(names, name) {
			return fmt.Errorf("the environment variable %s names no setting: `gswam settings` lists them all", name)
		}
	}
	return nil
}

func bindFlags(layers *viper.Viper, fields []Field, flags *pflag.FlagSet) error {
	for _, field := range fields {
		if flag := flags.Lookup(field.tag.Get("flag")); flag != nil && flag.Changed {
			layers.Set(field.Key, flag.Value.String())
		}
	}
	for _, assignment := range flags.Lookup("set").Value.(pflag.SliceValue).GetSlice() {
		key, value, found := strings.Cut(assignment, "=")
		if !found {
			return fmt.Errorf("--set %s has no value: write --set key=value", assignment)
		}
		if _, err := Find(fields, key); err != nil {
			return err
		}
		layers.Set(key, value)
	}
	return nil
}
