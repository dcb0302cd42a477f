//! The page of `--report`, as Chromium shows it.

use serde_json::{Value, json};

use crate::{BLUR, Sandbox};

/// Opens `report.html` in a frame `width` pixels wide, and gives the value of `question`. That is an
/// expression in JavaScript, in which `all(selector)` lists elements of the report.
fn look(sandbox: &Sandbox, width: u32, question: &str) -> Value {
    let frame = format!(
        r#"<!doctype html><meta charset="utf-8"><iframe src="report.html" width="{width}"></iframe>
        <script>onload = () => {{
            const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
            const text = selector => all(selector).map(element => element.textContent);
            const answer = new TextEncoder().encode(JSON.stringify({question}));
            document.documentElement.textContent = `answer: [${{answer}}]`;
        }}</script>"#
    );
    sandbox.write("frame.html", frame);
    let profile = format!("--user-data-dir={}", sandbox.path("profile").display());
    let mut args = vec!["--headless", "--disable-gpu", "--no-first-run", &profile];
    args.extend([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    args.extend(["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    args.extend(["--allow-file-access-from-files", "--dump-dom", "frame.html"]);
    // Chromium does not start its sandbox for root.
    args.extend((sandbox.ask("id", &["-u"]) == "0\n").then_some("--no-sandbox"));
    let dom = sandbox.ask(&std::env::var("CHROMIUM").unwrap_or("chromium".into()), &args);
    // The answer comes as numbers, which HTML need not escape.
    let bytes = dom.split_once("<html>answer: ").and_then(|(_, rest)| rest.split('<').next());
    let bytes: Vec<u8> = serde_json::from_str(bytes.expect(&dom)).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
fn the_chart_is_to_scale_and_leads_to_the_diffs() {
    let sandbox = Sandbox::new();
    let functions =
        "fn @f(%a: u32) -> u32 {\n%0: u32 = IMul %a, %a\n%1: u32 = Not %a\nreturn %1\n}";
    sandbox.write("in.tir", format!("tir 1\n{functions}"));
    sandbox.ok("opt --passes dead-cf,dce --report report.html in.tir -o out.tir");
    let question = "{
        sizes: text('.tiles b')[0],
        heights: all('.columns span:first-child i').map(bar => Math.round(4 * bar.offsetHeight / bar.parentNode.offsetHeight)),
        idle: text('.idle'),
        removed: text('.diff del'),
        added: text('.diff ins'),
        target: all('.columns a[href]').map(link => all(link.hash)[0].closest('details').querySelector('b').textContent),
        fits: page.documentElement.scrollWidth <= page.documentElement.clientWidth,
        loaded: frames[0].performance.getEntriesByType('resource').length,
    }";
    let expected = json!({
        "sizes": "4 → 3",
        "heights": [4, 4, 3],
        "idle": ["No change: 1 dead-cf"],
        "removed": ["  %0: u32 = IMul %a, %a"],
        "added": [],
        "target": ["dce"],
        "fits": true,
        "loaded": 0,
    });
    assert_eq!(look(&sandbox, 400, question), expected);
}

#[test]
fn names_stay_text() {
    let (sandbox, name) = (Sandbox::new(), "<u>größe&amp;'><u>");
    let callee = format!("fn @\"{name}\"() #[control(DontInline)] {{\n%0: u32 = Not 1u32\n}}");
    let caller = format!("fn @\"</title>{name}\"() {{\nFunctionCall @\"{name}\"\n}}");
    let file = if cfg!(windows) { "&amp;.tir" } else { "<u>&amp;.tir" };
    sandbox.write(file, format!("tir 1\n{callee}\n{caller}"));
    sandbox.ok(&format!("opt --passes dce,inline --report report.html {file} -o o.tir"));
    let question = "[all('u').length, text('h1'), text('.diff h4'), text('.remarks td')]";
    let seen = look(&sandbox, 1000, question);
    assert_eq!((&seen[0], &seen[1][0]), (&json!(0), &json!(file)));
    assert_eq!(seen[2][0], format!("fn @\"{name}\"() #[control(DontInline)]"));
    assert_eq!(seen[3][0], format!("</title>{name}"));
    assert!(seen[3][1].as_str().unwrap().starts_with(&format!("call to `{name}` kept")), "{seen}");
}

#[test]
fn a_folder_gets_a_row_for_each_shader_and_its_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("in/sub/good.spv", BLUR);
    sandbox.write("in/bad.spv", &BLUR[..100]);
    sandbox.says(1, "opt in -o out --report report.html");
    let seen = look(&sandbox, 1000, "[text('.shaders td').slice(1, 3), text('.error')]");
    let sizes = ["in/sub/good.spv", "out/sub/good.spv"].map(|name| sandbox.size(name).to_string());
    assert_eq!(seen[0], json!(sizes));
    assert!(seen[1][0].as_str().unwrap().contains("bad.spv"), "{seen}");
}

#[test]
fn a_long_diff_is_cut_and_says_so() {
    let sandbox = Sandbox::new();
    let code: String = (0..5000).map(|n| format!("%{n}: u32 = Not 1u32\n")).collect();
    sandbox.write("in.tir", format!("tir 1\nfn @f() {{\n{code}}}"));
    sandbox.ok("opt --passes dce --report report.html in.tir -o out.tir");
    let page = String::from_utf8(sandbox.read("report.html")).unwrap();
    let shown = page.matches("= Not").count();
    assert!(shown < 2000 && page.contains(&format!("left out: {}.", 5000 - shown)), "{shown}");
}

#[test]
fn a_report_never_takes_the_place_of_a_shader() {
    let sandbox = Sandbox::new();
    for (report, cause) in
        [("./blur.spv", "over blur.spv"), ("out", "over out"), ("other.SPV", "name for a shader")]
    {
        let said = sandbox.says(1, &format!("opt --report {report} blur.spv -o out"));
        assert!(said.contains(cause), "{said}");
    }
    assert_eq!(sandbox.read("blur.spv"), BLUR);
}

#[test]
fn the_page_says_what_became_of_the_shader() {
    let sandbox = Sandbox::new();
    let shader = "#version 450
        layout(binding = 0) uniform Count { int count; };
        layout(set = 1, binding = 2) uniform sampler2D spare;
        layout(location = 3) in vec3 normal;
        layout(location = 0) out float sum;
        void main() {
            for (int i = 0; i < count; ++i) sum += sin(sum);
            for (int i = 0; i < count; ++i) sum *= cos(sum);
        }";
    sandbox.write("in.spv", tepui_testing::bytes(&tepui_testing::compile("in.frag", shader, &[])));
    sandbox.ok("opt -O --max-id-bound 999 --report report.html in.spv -o out.spv");
    let question = "{
        flags: text('.flags code'),
        bytes: text('.tiles b')[1],
        gone: all('.gone tr').map(row => [...row.cells].map(cell => cell.textContent).join('|')).sort(),
        loops: text('.remarks small').filter(place => place.startsWith('loop')).sort(),
        listed: ['Sin', 'Cos', 'spare'].map(part => text('#result')[0].includes(part)),
        fits: page.documentElement.scrollWidth <= page.documentElement.clientWidth,
    }";
    let expected = json!({
        "flags": ["-O", "--max-id-bound=999"],
        "bytes": format!("{} → {}", sandbox.read("in.spv").len(), sandbox.read("out.spv").len()),
        "gone": ["descriptor|spare|set 1, binding 2", "input|normal|location 3"],
        "loops": ["loop 1", "loop 2"],
        "listed": [true, true, false],
        "fits": true,
    });
    assert_eq!(look(&sandbox, 400, question), expected);
}
