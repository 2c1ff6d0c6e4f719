//! The page and the CSV.

use super::*;

#[test]
fn the_tables_say_what_was_seen_and_what_was_not_checked() {
    let labelled = card_at(&[1, 2]).listing(&[1]).with(LABEL, "190161");
    let lab = lab_with(DEFINITIONS, &[shelf(), card().listing(&[]), labelled]);
    lab.specline("conform e.inventory --out s").ends(1, "e.inventory does not conform: it has 1 gap");
    let csv = lab.read("s/conformance.csv");
    let rows = [
        "element,,e.inventory,,,,,3,gap,",
        "class,card,card,2.999.3.2,,o,N,2,gap,1 with a gap",
        "class,shelf,shelf,2.999.3.1,,o,Y,1,conforms,",
        "class,port,port,2.999.3.4,,o,not checked,0,,",
        "package,card,cardPackage,,,m,Y,2,conforms,",
        "package,card,labelPackage,2.999.4.1,,c,N,1,gap,",
        "package,card,modePackage,,,c,N,0,conforms,",
        "attribute,card,level,2.999.7.2,get,m,Y,",
        "attribute,card,level,2.999.7.2,replace,m,not checked,",
        "attribute,card,secret,2.999.7.3,,m,not checked,0,,",
        "attribute,card,label,2.999.7.4,,c,Y,1,conforms,",
        "attribute,card,site,2.999.7.5,,c,N,0,gap,1 without it",
        "action,card,reset,2.999.9.1,,m,not checked,",
        "name binding,card,card-shelf,2.999.6.1,,o,Y,2,conforms,",
        "name binding,card,card-shelf,2.999.6.1,create,m,not checked,",
        "name binding,card,card-card,2.999.6.3,,o,not checked,0,,",
    ];
    for row in rows {
        assert!(csv.lines().any(|line| line.starts_with(row)), "{row} is not in:\n{csv}");
    }
    let page = lab.read("s/conformance.html");
    assert!(page.contains("Does not conform") && page.contains("<code>site</code> is missing"), "{page}");
}

#[test]
fn text_from_the_element_and_the_user_stays_text() {
    let lab = lab_with(DEFINITIONS, &[shelf(), card().with(LABEL, "19083C7363726970743E").with(SITE, "190161")]);
    lab.write("=cmd.inventory", lab.read("e.inventory"));
    lab.specline("conform =cmd.inventory --out s").ends(1, "<script>");
    let page = lab.read("s/conformance.html");
    assert!(page.contains("&lt;script&gt;") && page.contains("=1+1 &lt;i&gt;") && !page.contains("<script"), "{page}");
    assert!(lab.read("s/conformance.csv").contains("element,,\"'=cmd.inventory\","));
}

#[test]
fn only_an_earlier_statement_is_replaced() {
    let lab = lab_with(DEFINITIONS, &[shelf()]);
    for _ in 0..2 {
        lab.specline("conform e.inventory").ends(0, "e.inventory conforms");
    }
    for file in ["conformance/e/conformance.html", "conformance/e/conformance.csv"] {
        lab.write(file, "mine");
        lab.specline("conform e.inventory").ends(2, "add --force");
        assert_eq!(lab.read(file), "mine");
        lab.specline("conform e.inventory --force").has_status(0);
    }
    lab.specline("conform e.inventory --out e.inventory").ends(2, "is no folder");
    lab.specline("conform e.inventory --at /id=1").ends(2, "are for a target");
    lab.specline("conform none.inventory").ends(2, "none.inventory");
}
