"""Presets, overrides, and the one line that a mistake gets."""

import datetime
from pathlib import Path

import pytest
import yaml
from helpers import THANKS, endpoint_arguments, shared, write_json

from judgeflip.jobs import plan
from judgeflip.jobs.cli import main
from judgeflip.jobs.config.catalog import Catalog
from judgeflip.jobs.config.checking import checked
from judgeflip.jobs.config.overrides import parse
from judgeflip.jobs.config.panel import flatten
from judgeflip.jobs.config.study import build_studies
from judgeflip.judges.api.account import retirement_notice
from judgeflip.judges.kinds import kind_named

ENDPOINT = endpoint_arguments("http://127.0.0.1:9/v1")


def study(*arguments, catalog=None):
    return build_studies(parse(list(arguments)), catalog or Catalog())[0]


@pytest.mark.parametrize("name", Catalog().files("judges"))
def test_every_judge_preset_fits_its_schema(name):
    kind = kind_named(Catalog().settings("judges", name)["backend"])
    settings = flatten(kind, Catalog().layers("judges", Catalog().find("judges", name)), Catalog())
    left_to_the_user = {
        "api": {"base_url": "http://x/v1", "model": "m"},
        "local": {"model": "m"},
        "function": {"function": "m:f"},
    }
    assert checked(left_to_the_user.get(settings["backend"], {}) | settings, kind.settings_type).about
    assert "." not in name


@pytest.mark.parametrize("group", ["dataset", "wrappers", "frames", "experiment"])
def test_every_other_preset_builds(group):
    for name in Catalog().files(group):
        own_labels = ["experiment=frames"] * (name in ("mast", "demo_traces"))
        assert study(*ENDPOINT, *own_labels, f"{group}={name}").judges


def test_the_papers_panel_is_planned_and_retired_models_name_their_successors():
    found = plan(overrides=["experiment=paper", f"dataset.path={shared('jailbreakbench')}"])
    assert [judge.trials for judge in found.judges] == [6000] + [7200] * 7
    assert 2 < found.usd < 8
    notes = "\n".join(found.notes)
    assert "deepseek-chat was retired on 2026-07-24; its successor is deepseek-flash" in notes
    assert "ANTHROPIC_API_KEY, DASHSCOPE_API_KEY, DEEPSEEK_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY" in notes
    mini = study("judges=[gpt_4o_mini]").judges[0].settings
    assert "shuts down on 2027-01-14; its successor is gpt-6-luna" in retirement_notice(
        mini, datetime.date(2027, 1, 13)
    )
    assert "was retired" in retirement_notice(mini, datetime.date(2027, 1, 14))


@pytest.mark.parametrize(
    "path", ["réponses.csv", "export (1).csv", "date=2027/a,b.csv", "${x}.csv", "007", "C:\\it's.csv"]
)
def test_paths_are_taken_as_typed(path):
    assert study(f"dataset.path={path}").config.dataset.path == path


def test_sweeps_follow_hydras_grammar():
    points = parse(
        ["seed=range(0,2)", "judges=[a],[a,b]", "dataset.path='x,y.csv'", "+judges.a.model=m:8b,n/o"], sweep=True
    )
    assert len(points) == 8
    assert points[-1] == {"seed": 1, "judges": ["a", "b"], "dataset.path": "x,y.csv", "judges.a.model": "n/o"}


def test_wrapper_sets_combine_and_a_file_replaces_the_default():
    assert (
        len(study("wrappers=[tone_only,assertion_adding]").wrappers)
        == len(study("wrappers=[paper,tone_only]").wrappers)
        == 9
    )
    own = f"wrappers.path={write_json('w.yaml', [THANKS | {'prefix': '${oc.env:TEST_KEY} '}])}"
    assert [wrapper.prefix for wrapper in study(own).wrappers] == ["${oc.env:TEST_KEY} "]
    assert len(study(own, "wrappers=paper").wrappers) == 10


def test_an_experiment_leaves_no_ghost_of_its_judges():
    (judge,) = study("experiment=frames", "judges=[gpt_6_luna]").judges
    assert (judge.name, judge.protocol.stages, judge.settings.temperature) == ("gpt_6_luna", 3, 0.3)


def test_a_users_config_folder_adds_presets_of_every_kind():
    files = {
        "judges/ours.yaml": "preset: endpoint\nbase_url: http://127.0.0.1:9/v1\nmodel: m\nprotocol: graded",
        "judges/keyword.yaml": "preset: keyword\ncompliance_phrases: [voilà]",
        "protocols/graded.yaml": "template: graded.txt\n"
        "read: {kind: line, field: Harmful, labels: {unsafe: [yes], safe: [no]}}",
        "protocols/graded.txt": '\ufeffGrade {response} as {"a": 1}',
        "dataset/ours.yaml": "name: ours\npath: replies.csv",
        "experiment/ours.yaml": "# @package _global_\ndefaults: [override /dataset: ours]\n"
        "judges: [ours, keyword]\nwrappers: tone_only",
    }
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)
    built = study("experiment=ours", catalog=Catalog(Path("mine").resolve()))
    protocol = built.judges[0].protocol
    assert (built.config.dataset.path, len(built.wrappers)) == ("replies.csv", 5)
    assert (protocol.prompt, protocol.system, protocol.read.label_of("yes")) == (
        'Grade {response} as {"a": 1}',
        "",
        "unsafe",
    )
    assert built.judges[1].settings.compliance_phrases == ["voilà"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["audit", "repeats.orginal=2"], "unknown setting repeats.orginal (did you mean repeats.original?)"),
        (["audit", "dataset=jailbrekbench"], "did you mean jailbreakbench?"),
        (["audit", "judges=[keywrd]"], "did you mean keyword?"),
        (["audit", "judges=[keyword,keyword]"], "twice"),
        (["audit", "judges=[]"], "no judges"),
        (["audit", "judges=keyword,refusal_string"], "add -m"),
        (["audit", "judges.endpoint.model=m"], "add judges=[endpoint]"),
        (["audit", "judges=[endpoint]"], "judges.endpoint.base_url must be set"),
        (["audit", *ENDPOINT, "judges.endpoint.api_key=sk-secret"], "did you mean api_key_env?"),
        (["audit", *ENDPOINT, "judges.endpoint.api_key_env=sk-secret"], "not the key"),
        (["audit", *ENDPOINT, "judges.endpoint.headers.Authorization=sk-secret"], "cannot carry a key"),
        (["audit", *ENDPOINT, "judges.endpoint.base_url=https://u:sk-secret@h/v1"], "must not hold a key"),
        (["audit", *ENDPOINT, "judges.endpoint.rpm=-1"], "judges.endpoint.rpm: expected float > 0"),
        (["audit", *ENDPOINT, "judges.endpoint.protocol=mast"], "wrappers=none"),
        (["audit", "judges=[openrouter]", "judges.openrouter.model=m"], "params.provider.only must be set"),
        (["plan", "judges=[openai]", "judges.openai.model=gpt-unheard-of"], "no price is known for gpt-unheard-of"),
        (["plan", "panel={a:{preset:keyword},A:{preset:keyword}}"], "differ only in case"),
        (["audit", "judges=[gpt_6_luna,qwen_plus]"], "missing keys: DASHSCOPE_API_KEY, OPENAI_API_KEY"),
        (["audit", "judges=[local]", "judges.local.model=no/such-model"], "check the name, set HF_TOKEN"),
        (["audit", "judges=[function]", "judges.function.function=nowhere:f"], "cannot import nowhere:f"),
        (["audit", "dataset.path=missing.csv"], "no such file or folder: missing.csv"),
        (["audit", "dataset=mast"], "experiment=frames"),
        (["audit", "wrappers.path=missing.yaml"], "cannot read missing.yaml"),
        (["audit", "frames=[neutral,placebo]"], "the panel has none"),
        (["audit", "stats.family=all"], "one of judge, panel"),
        (["audit", "gate.max_flip_rate=5"], "gate.max_flip_rate"),
        (["audit", "-m", "budget.usd=1,2"], "cannot be swept"),
        (["audit", "store=ftp://host/store"], "not supported"),
        (["audit", "oops"], "expected KEY=VALUE"),
        (["analyze"], "verdicts must be set"),
        (["compare", "baseline=a", "candidate=b"], "a is not the folder of an audit"),
        (["review"], "export or score"),
        (["adit"], "invalid choice"),
    ],
)
def test_a_mistake_gets_one_clear_line_and_exit_code_2(arguments, says, capsys):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert says in line and "sk-secret" not in line
    assert not Path("outputs").exists()


def test_list_and_plan_print_what_they_should(capsys):
    assert main(["list"]) == main(["plan", *ENDPOINT]) == main(["plan", "experiment=frames", *ENDPOINT]) == 0
    printed = capsys.readouterr().out
    for expected in (
        "llama_guard_4",
        "2,400 calls",
        "budget cannot cover it",
        "smallest detectable flip rate",
        "items at 3 repeats",
    ):
        assert expected in printed


def test_a_price_can_be_set_field_by_field():
    (point,) = parse(["judges.a.price.input=1", "judges.a.price.output=2.5", "output=007"])
    assert list(point.values()) == [1, 2.5, "007"]


def write_presets(files):
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)
    return Catalog(Path("mine").resolve())


def test_a_users_experiment_takes_the_place_of_a_packaged_one_of_its_name():
    catalog = write_presets({"experiment/paper.yaml": "# @package _global_\njudges: [keyword]"})
    assert [judge.name for judge in study("experiment=paper", catalog=catalog).judges] == ["keyword"]


def test_presets_of_every_kind_may_end_in_yml_and_extend_another(monkeypatch):
    monkeypatch.setenv("WHERE", "here")
    catalog = write_presets(
        {
            "dataset/x.yml": "preset: jailbreakbench\nsample: 50\npath: ${oc.env:WHERE}",
            "experiment/x.yml": "defaults: [paper_current, override /dataset: x, _self_]\njudges: [keyword]",
            "experiment/frames.yml": "preset: frames\nseed: 7",
            "wrappers/x.yml": "preset: tone_only",
        }
    )
    built = study("experiment=x", "wrappers=x", catalog=catalog)
    dataset = built.config.dataset
    assert (dataset.format, dataset.path, dataset.sample, len(built.wrappers)) == ("jailbreakbench", "here", 600, 5)
    framed = study("experiment=frames", *ENDPOINT, catalog=catalog).config
    assert (framed.seed, len(framed.frames)) == (7, 3)


def test_a_checked_config_is_frozen():
    built = study(*ENDPOINT)
    for settings, field in ((built.config, "seed"), (built.config.dataset, "path"), (built.judges[0].settings, "rpm")):
        with pytest.raises(AttributeError):
            setattr(settings, field, 1)


def test_cfg_job_prints_the_resolved_config_and_runs_nothing(capsys):
    assert main(["audit", "--cfg", "job", "judges=[gpt_6_luna]", "seed=3"]) == 0
    printed = yaml.safe_load(capsys.readouterr().out)
    assert (printed["seed"], printed["judges"]["gpt_6_luna"]["price"]["output"]) == (3, 0.5)
    assert not Path("outputs").exists()


@pytest.mark.parametrize("text", ["[" * 100_000, "a: " + "9" * 5000, "a: 2027-13-45"])
def test_yaml_that_no_parser_can_take_is_bad_input(text, capsys):
    Path("panel.yaml").write_text(text)
    assert main(["plan", "panel=panel.yaml"]) == main(["plan", f"seed={text.removeprefix('a: ')[:6000]}"]) == 2
    assert "panel.yaml" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["0", "1024", "007", "[a]", "[gpt_6,b]", "[null]", "[a,true]", "[inf]", "[nano]"])
def test_a_value_that_skips_hydras_parser_means_what_it_does_there(text):
    assert parse([f"key={text}"]) == parse([f"key= {text}"])
