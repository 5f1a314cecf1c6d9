//! Operators on strings and on encoded files.

mod image;
mod ngrams;
mod strings;

super::rules! {
    evaluated {
        StringConcat => strings::Concat,
        StringSplit => strings::Split,
        StringNormalizer => strings::Normalizer,
        RegexFullMatch => strings::FullMatch,
        TfIdfVectorizer => ngrams::TfIdfVectorizer,
    }
    inferred {
        ImageDecoder => image::ImageDecoder,
    }
}
