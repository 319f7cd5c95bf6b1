//! Splits RTF into its tokens.

pub(super) enum Token<'a> {
    Open,
    Close,
    /// A control word, or a control symbol such as `*`, and its number.
    Word(&'a [u8], Option<i32>),
    /// One byte of text, written in hexadecimal.
    Byte(u8),
    Text(&'a [u8]),
    Binary(&'a [u8]),
}

pub(super) struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().position(|byte| !wanted(*byte)).unwrap_or(self.0.len()));
        taken
    }

    fn take_if(&mut self, wanted: u8) -> bool {
        self.0.strip_prefix(&[wanted]).map(|rest| self.0 = rest).is_some()
    }

    fn control(&mut self) -> Option<Token<'a>> {
        let word = self.take_while(|byte| byte.is_ascii_alphabetic());
        if word.is_empty() {
            return Some(match self.0.split_off(..1)? {
                b"'" => Token::Byte(from_hex(self.0.split_off(..2)?).first().copied().unwrap_or(b'?')),
                literal @ (b"\\" | b"{" | b"}") => Token::Text(literal),
                symbol => Token::Word(symbol, None),
            });
        }
        let sign = if matches!(self.0, [b'-', b'0'..=b'9', ..]) && self.take_if(b'-') { -1 } else { 1 };
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        let size = digits.iter().fold(0_i32, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
        self.take_if(b' ');
        match word {
            b"bin" => self.0.split_off(..size as usize).map(Token::Binary),
            _ => Some(Token::Word(word, (!digits.is_empty()).then_some(sign * size))),
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while(|byte| matches!(byte, b'\r' | b'\n' | 0));
        match self.take_while(|byte| !matches!(byte, b'\\' | b'{' | b'}' | b'\r' | b'\n' | 0)) {
            [] => match self.0.split_off_first()? {
                b'{' => Some(Token::Open),
                b'}' => Some(Token::Close),
                _ => self.control(),
            },
            text => Some(Token::Text(text)),
        }
    }
}

/// Ignores whatever is no hexadecimal digit.
pub(super) fn from_hex(text: &[u8]) -> Vec<u8> {
    let mut digits = text.iter().filter_map(|byte| char::from(*byte).to_digit(16));
    std::iter::from_fn(|| Some((digits.next()? * 16 + digits.next()?) as u8)).collect()
}
