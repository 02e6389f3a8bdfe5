//! Rows of text, for a terminal or as Markdown.

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Markdown,
}

/// Cells hold names from clusters, which must not break the table or steer the terminal.
pub fn render<const N: usize>(format: Format, header: [&str; N], rows: &[[String; N]]) -> String {
    let plain = |cell: &str| cell.replace(char::is_control, " ");
    if format == Format::Markdown {
        let cell = |cell: &str| plain(cell).replace('|', "\\|").replace('<', "&lt;");
        let line = |cells: [&str; N]| format!("| {} |", cells.map(cell).join(" | "));
        let rows = rows.iter().map(|row| line(row.each_ref().map(String::as_str)));
        let head = [line(header), format!("|{}", "---|".repeat(N))];
        return head.into_iter().chain(rows).collect::<Vec<_>>().join("\n");
    }
    let rows = rows.iter().map(|row| row.each_ref().map(|cell| plain(cell)));
    let rows: Vec<_> = [header.map(str::to_uppercase)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    let line = |row: &[String; N]| {
        let padding = |cell: &str, width: usize| " ".repeat(width - cell.chars().count());
        let cells =
            row.iter().zip(widths).map(|(cell, width)| cell.clone() + &padding(cell, width));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_stays_one_cell() {
        let rows = [["a|b\n\u{1b}[2J".to_owned(), "1".to_owned()]];
        let markdown = render(Format::Markdown, ["Name", "Count"], &rows);
        assert_eq!(markdown, "| Name | Count |\n|---|---|\n| a\\|b  [2J | 1 |");
        assert_eq!(render(Format::Table, ["Name", "Count"], &rows), "NAME      COUNT\na|b  [2J  1");
    }
}
