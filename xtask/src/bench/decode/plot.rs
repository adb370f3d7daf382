//! The curve of model score against time, as SVG.

use std::fmt::Write;

use super::Point;

const COLOURS: [&str; 6] = ["#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#555555"];
const LEFT: f64 = 76.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 44.0;
const BOTTOM: f64 = 360.0;

/// The numbers 1, 2 and 5 times a power of ten, ascending.
fn round_numbers() -> impl Iterator<Item = f64> + Clone {
    (-5..9).flat_map(|power| {
        [1.0, 2.0, 5.0].map(|digit| {
            if power < 0 { digit / 10f64.powi(-power) } else { digit * 10f64.powi(power) }
        })
    })
}

fn bounds(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let margin = ((high - low) * 0.07).max(1e-3);
    (low - margin, high + margin)
}

/// A line for each decoder, with the beam beside each point. Time is on a log scale.
pub fn score_against_time(points: &[Point]) -> String {
    let (early, late) = bounds(points.iter().map(|point| point.seconds.ln()));
    let (worst, best) = bounds(points.iter().map(|point| point.mean_score));
    let x = |seconds: f64| LEFT + (RIGHT - LEFT) * (seconds.ln() - early) / (late - early);
    let y = |score: f64| BOTTOM - (BOTTOM - TOP) * (score - worst) / (best - worst);
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 410' font-family='sans-serif' font-size='13' text-anchor='middle' fill='#222'>\n\
         <title>Mean model score against time</title>\n<rect width='720' height='410' fill='white'/>\n\
         <text x='388' y='400'>seconds, whole process (labels are beams)</text>\n\
         <text transform='translate(16 202) rotate(-90)'>mean model score (higher is better)</text>\n",
    );
    for seconds in round_numbers().filter(|seconds| (early..late).contains(&seconds.ln())) {
        let _ = writeln!(
            svg,
            "<path d='M{0:.1} {TOP}V{BOTTOM}' stroke='#ddd'/><text x='{0:.1}' y='378'>{seconds}</text>",
            x(seconds)
        );
    }
    let step = round_numbers().find(|step| (best - worst) / step <= 7.0).unwrap_or(best - worst);
    let decimals = (-step.log10().floor()).max(0.0) as usize;
    for score in ((worst / step).ceil() as i64..=(best / step).floor() as i64)
        .map(|steps| steps as f64 * step)
    {
        let _ = writeln!(
            svg,
            "<path d='M{LEFT} {0:.1}H{RIGHT}' stroke='#ddd'/><text x='72' y='{0:.1}' dy='4' text-anchor='end'>{score:.decimals$}</text>",
            y(score)
        );
    }
    let mut legend = LEFT;
    for (curve, colour) in
        points.chunk_by(|a, b| a.decoder == b.decoder).zip(COLOURS.iter().cycle())
    {
        let path: Vec<String> = curve
            .iter()
            .map(|point| format!("{:.1},{:.1}", x(point.seconds), y(point.mean_score)))
            .collect();
        let name = curve[0].decoder.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let _ = writeln!(
            svg,
            "<g fill='{colour}'><polyline points='{}' fill='none' stroke='{colour}' stroke-width='2'/>",
            path.join(" ")
        );
        let _ = writeln!(
            svg,
            "<text x='{legend}' y='26' text-anchor='start' font-weight='bold'>● {name}</text>"
        );
        legend += 40.0 + 8.0 * curve[0].decoder.chars().count() as f64;
        for point in curve {
            let (x, y) = (x(point.seconds), y(point.mean_score));
            let _ = writeln!(
                svg,
                "<circle cx='{x:.1}' cy='{y:.1}' r='3.5'/><text x='{x:.1}' y='{y:.1}' dx='-4' dy='-7' font-size='10'>{}</text>",
                point.beam
            );
        }
        svg.push_str("</g>\n");
    }
    svg + "</svg>\n"
}
